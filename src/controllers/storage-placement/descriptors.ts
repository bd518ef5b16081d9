import type { PackageDefinition } from '@grpc/proto-loader';
import descriptor, { type IDescriptorProto, type IFileDescriptorProto } from 'protobufjs/ext/descriptor/index.js';

const { FileDescriptorProto } = descriptor;

function camelCase(name: string = ''): string {
  return name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
}

function mendMessage({ field = [], nestedType = [] }: IDescriptorProto): void {
  for (const one of field) {
    one.jsonName = camelCase(one.name);
    const entry = nestedType.find(({ name, options }) => options?.mapEntry && name === one.typeName);
    if (entry) entry.name = one.typeName = camelCase(`_${one.name}_entry`);
  }
}

/**
 * The definition, for reflection. The descriptors that protobuf.js makes lack their imports and misname the entries of
 * a map, and Go's clients refuse both.
 */
export function withValidDescriptors(definition: PackageDefinition): PackageDefinition {
  const [name = '', type] = Object.entries(definition).find(([, it]) => 'fileDescriptorProtos' in it) ?? [];
  const encoded = (type?.fileDescriptorProtos ?? []) as Buffer[];
  const files = encoded.map((bytes) => FileDescriptorProto.decode(bytes) as IFileDescriptorProto);
  const fileDescriptorProtos = files.map((file) => {
    const { messageType = [] } = file;
    messageType.forEach(mendMessage);
    const used = messageType.flatMap(({ field = [] }) => field.map(({ typeName }) => typeName));
    const imported = files.filter((other) => other !== file && used.some((it) => it?.startsWith(`${other.package}.`)));
    return Buffer.from(FileDescriptorProto.encode({ ...file, dependency: imported.map((it) => it.name) }).finish());
  });
  return { [name]: { ...type, fileDescriptorProtos } } as PackageDefinition;
}
