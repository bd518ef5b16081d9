import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

type Bytes = AsyncIterable<Uint8Array>;

const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;

/** Without the parts that may hold a secret. */
export function shown({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}

export async function request(url: URL, signal: AbortSignal, headers: Record<string, string> = {}): Promise<Response> {
  if (url.username || url.password) throw new Error(`${shown(url)} has a login in it, which is not supported`);
  try {
    return await fetch(url, { headers, signal });
  } catch (error) {
    const { message, cause } = error as Error & { cause?: Error };
    throw new Error(`cannot fetch ${shown(url)}: ${cause?.message || message}`);
  }
}

export async function bodyOf(response: Response, url: URL): Promise<Bytes> {
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`cannot fetch ${shown(url)}: status ${response.status}`);
}

async function open(url: URL, signal: AbortSignal): Promise<Bytes> {
  return url.protocol === 'file:' ? createReadStream(url) : bodyOf(await request(url, signal), url);
}

/** For a manifest or a checksum. */
export function readDocument(source: Bytes, url: URL): Promise<Buffer> {
  const limited = async function* (): Bytes {
    let size = 0;
    for await (const chunk of source) {
      if ((size += chunk.length) > MAX_DOCUMENT_BYTES) throw new Error(`${shown(url)} is larger than 4 MiB`);
      yield chunk;
    }
  };
  return buffer(limited());
}

export function checkDigest(found: string, wanted: string, url: URL): void {
  if (found !== wanted) throw new Error(`${shown(url)} has the SHA-256 ${found}, and should have ${wanted}`);
}

export async function saveChecked(source: Bytes, file: string, sha256: string, url: URL): Promise<void> {
  const hash = createHash('sha256');
  const hashed = async function* (): Bytes {
    for await (const chunk of source) {
      hash.update(chunk);
      yield chunk;
    }
  };
  await pipeline(hashed, createWriteStream(file)).catch((error: Error) => {
    throw new Error(`cannot download ${shown(url)}: ${error.message}`);
  });
  checkDigest(hash.digest('hex'), sha256, url);
}

async function digestFor(url: URL, signal: AbortSignal): Promise<string> {
  const beside = Object.assign(new URL(url), { pathname: `${url.pathname}.sha256` });
  const stated = url.hash || (await readDocument(await open(beside, signal), beside)).toString();
  const digest = /^(?:#sha256=|\s*)([0-9a-f]{64})(?:\s|$)/i.exec(stated)?.[1];
  if (digest) return digest.toLowerCase();
  throw new Error(url.hash ? `end ${shown(url)} with #sha256= and 64 hex digits` : `${shown(beside)} holds no SHA-256`);
}

/** Checks the file against the URL's `#sha256=HEX`, or else against `URL.sha256`. */
export async function download(url: URL, file: string, signal: AbortSignal): Promise<void> {
  const digest = await digestFor(url, signal);
  await saveChecked(await open(url, signal), file, digest, url);
}
