import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { LineCounter, isPair, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { decodeText } from '../../text/decodeText.js';
import { messageOf } from '../../text/messageOf.js';

// kubectl writes null for an empty list, and takes an empty string for none.
const text = z.string().nullish();
const flag = z.stringbool().nullish();
const list = <T extends z.ZodType>(item: T): z.ZodOptional<z.ZodNullable<z.ZodArray<T>>> => z.array(item).nullish();

const clusterFormat = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: list(z.object({ name: text, extension: z.unknown().optional() })),
});
const execFormat = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: list(z.string()),
  env: list(z.object({ name: z.string(), value: text })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});
const userFormat = z.object({
  token: text,
  tokenFile: text,
  // client-node's spelling.
  'token-file': text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': list(z.string()),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  exec: execFormat.nullish(),
  'auth-provider': z.looseObject({ name: text }).nullish(),
});
const contextFormat = z.object({ cluster: text, user: text, namespace: text });
const fileFormat = z.object({
  'current-context': text,
  clusters: list(z.object({ name: text, cluster: clusterFormat.nullish() })),
  users: list(z.object({ name: text, user: userFormat.nullish() })),
  contexts: list(z.object({ name: text, context: contextFormat.nullish() })),
});

export type Cluster = z.output<typeof clusterFormat>;
export type User = z.output<typeof userFormat>;
export type Exec = z.output<typeof execFormat>;
export type KubeconfigFile = z.output<typeof fileFormat>;

/** One file, with its paths made absolute. Undefined if it is empty. No error quotes it, as it holds secrets. */
export function readKubeconfigFile(file: string): KubeconfigFile | undefined {
  try {
    const source = decodeText(readFileSync(file));
    if (source === undefined) throw new Error('it is neither UTF-8 nor UTF-16');
    const content = parseYaml(source.replace(/\r\n?/g, '\n'));
    if (content === null) return undefined;
    const { data, error } = fileFormat.safeParse(content);
    if (data) return withAbsolutePaths(data, dirname(file));
    const where = z.core.toDotPath(error.issues[0]?.path ?? []);
    throw new Error(where ? `${where} is missing or of the wrong type` : 'it is not laid out as one');
  } catch (error) {
    throw new Error(`cannot read the kubeconfig ${file}: ${messageOf(error)}`);
  }
}

function parseYaml(source: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { logLevel: 'silent', merge: true, uniqueKeys: false, lineCounter });
  const faults = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  let brokenAt = faults[0]?.pos[0];
  visit(document, {
    Alias: (_, alias) => void (alias.resolve(document) ?? (brokenAt ??= alias.range?.[0])),
    // A name or a password such as 0123 is text. Only an extension, which a plugin gets as JSON, has other types.
    Scalar: (_, scalar, path) => {
      const inExtension = path.some((node) => isPair(node) && String(node.key) === 'extension');
      if (!inExtension && ['number', 'boolean'].includes(typeof scalar.value)) scalar.value = scalar.source;
    },
  });
  if (brokenAt !== undefined) throw new Error(`its YAML is broken at line ${lineCounter.linePos(brokenAt).line}`);
  return document.toJS();
}

function withAbsolutePaths(config: KubeconfigFile, folder: string): KubeconfigFile {
  const anchor = <K extends string>(entry: Partial<Record<K, string | null>> | null | undefined, key: K): void => {
    if (entry?.[key]) entry[key] = resolve(folder, entry[key]);
  };
  for (const { cluster } of config.clusters ?? []) anchor(cluster, 'certificate-authority');
  for (const { user } of config.users ?? []) {
    for (const key of ['client-certificate', 'client-key', 'tokenFile'] as const) anchor(user, key);
    // A bare name is looked for on the PATH.
    if (user?.exec && basename(user.exec.command) !== user.exec.command) anchor(user.exec, 'command');
  }
  return config;
}
