import type { Bindings } from '../table/model.js';
import { redacted, sensitiveTextsIn } from '../cel/sensitive.js';
import { DYN } from '../cel/valueType.js';
import type { Pass, Request } from './pass.js';

function sentIn(request: Request | undefined): string[] {
  if (request?.type === 'call') return sensitiveTextsIn(request.input, request.effect.inputType);
  const write = request?.type === 'write' ? request.write : undefined;
  return write && 'body' in write ? sensitiveTextsIn(write.body, write.resource.type) : [];
}

/** The message without any sensitive value that the pass holds or has just sent. */
export function withoutSecrets(message: string, { types }: Bindings, { values }: Pass, request?: Request): string {
  const held = Object.entries(values).flatMap(([name, value]) => sensitiveTextsIn(value, types.get(name) ?? DYN));
  return redacted(message, [...held, ...sentIn(request)]);
}
