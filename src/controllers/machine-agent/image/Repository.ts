import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { parseJsonFile } from '../jsonFile.js';
import { bodyOf, checkDigest, readDocument, request, saveChecked, shown } from './download.js';

const PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const REFERENCE = new RegExp(
  `^(?<host>localhost(?::\\d+)?|[\\w-]+(?:\\.[\\w-]+)+(?::\\d+)?|[\\w-]+:\\d+)/(?<name>${PART}(?:/${PART})*)` +
    '(?::(?<tag>\\w[-\\w.]{0,127}))?(?:@(?<digest>sha256:[0-9a-f]{64}))?$',
);
const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

/** In the search for our variant, as an index may hold further indexes. */
const MAX_MANIFESTS = 32;
/** Some builders name an architecture as uname does. */
const GO_NAMES = new Map([
  ['x86_64', 'amd64'],
  ['aarch64', 'arm64'],
]);

const platformFormat = z.object({ os: z.string().optional(), architecture: z.string().optional() });
const descriptor = z.object({
  digest: z.string().regex(/^sha256:[0-9a-f]{64}$/, 'expected a SHA-256'),
  platform: platformFormat.optional(),
});
const manifestFormat = z.object({
  manifests: z.array(descriptor).optional(),
  config: descriptor.optional(),
  layers: z.array(descriptor).optional(),
});
const tokenFormat = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const loginsFormat = z.object({ auths: z.record(z.string(), z.object({ auth: z.base64().optional() })).default({}) });

type Manifest = z.infer<typeof manifestFormat>;

/** Such as `linux/amd64`. Undefined if no architecture is named. */
function nameOf({ os, architecture }: z.infer<typeof platformFormat> = {}): string | undefined {
  return architecture ? `${os || 'linux'}/${GO_NAMES.get(architecture) ?? architecture}` : undefined;
}

function hexOf(digest: string): string {
  return digest.slice('sha256:'.length);
}

function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || /^127(\.\d+){3}$/.test(hostname);
}

/** Reads one image from a registry, by the OCI distribution API. */
export class Repository {
  readonly #host: string;
  readonly #base: URL;
  readonly #name: string;
  readonly #reference: string;
  readonly #loginFile: string;
  readonly #signal: AbortSignal;
  #authorization: string | undefined;

  constructor(image: string, loginFile: string, signal: AbortSignal) {
    const { host, name, tag = 'latest', digest } = REFERENCE.exec(image)?.groups ?? {};
    if (!host || !name)
      throw new Error(
        'the image is neither REGISTRY/NAME[:TAG][@sha256:HEX] nor the https, http or file URL of a tarball',
      );
    const isHub = host === 'docker.io';
    this.#host = host;
    this.#name = isHub && !name.includes('/') ? `library/${name}` : name;
    this.#base = new URL(`https://${isHub ? `registry-1.${host}` : host}/v2/${this.#name}/`);
    if (isLoopback(this.#base)) this.#base.protocol = 'http:';
    this.#reference = digest ?? tag;
    this.#loginFile = loginFile;
    this.#signal = signal;
  }

  /** Their digests, lowest first. */
  async layers(architecture: string): Promise<string[]> {
    const wanted = `linux/${architecture}`;
    const first = await this.#document('manifests', this.#reference, manifestFormat);
    const platform = first.manifests ? undefined : await this.#platformOf(first);
    if (platform && platform !== wanted)
      throw new Error(`the image ${this.#name} is for ${platform}, and this host is ${wanted}`);
    const { layers = [] } = first.manifests ? await this.#variant(first, wanted) : first;
    if (layers.length === 0) throw new Error(`the image ${this.#name} has no layers`);
    return layers.map(({ digest }) => digest);
  }

  async saveLayer(digest: string, file: string): Promise<void> {
    const url = new URL(`blobs/${digest}`, this.#base);
    await saveChecked(await this.#get(url), file, hexOf(digest), url);
  }

  /** Depth first. An entry that names no platform may still be ours, or be an index that holds ours. */
  async #variant(index: Manifest, wanted: string): Promise<Manifest> {
    const candidatesIn = ({ manifests = [] }: Manifest): z.infer<typeof descriptor>[] =>
      [wanted, undefined].flatMap((name) => manifests.filter(({ platform }) => nameOf(platform) === name));
    const missing = `the image ${this.#name} has no variant for ${wanted}`;
    let candidates = candidatesIn(index);
    for (let read = 1; read < MAX_MANIFESTS; read += 1) {
      const [next, ...others] = candidates;
      if (!next) throw new Error(missing);
      const manifest = await this.#document('manifests', next.digest, manifestFormat);
      if (!manifest.manifests && (nameOf(next.platform) ?? (await this.#platformOf(manifest))) === wanted)
        return manifest;
      candidates = [...candidatesIn(manifest), ...others];
    }
    throw new Error(`${missing} in its first ${MAX_MANIFESTS} manifests`);
  }

  async #platformOf({ config }: Manifest): Promise<string | undefined> {
    return config && nameOf(await this.#document('blobs', config.digest, platformFormat));
  }

  async #document<T>(folder: 'manifests' | 'blobs', reference: string, format: z.ZodType<T>): Promise<T> {
    const url = new URL(`${folder}/${reference}`, this.#base);
    const bytes = await readDocument(await this.#get(url), url);
    if (reference.startsWith('sha256:'))
      checkDigest(createHash('sha256').update(bytes).digest('hex'), hexOf(reference), url);
    return parseJsonFile(shown(url), bytes, format);
  }

  async #get(url: URL): Promise<AsyncIterable<Uint8Array>> {
    const send = (): Promise<Response> =>
      request(url, this.#signal, {
        accept: MANIFEST_TYPES,
        ...(this.#authorization && { authorization: this.#authorization }),
      });
    const response = await send();
    // A challenge from wherever a redirect has led is not the registry's, and gets no login.
    if (response.status !== 401 || new URL(response.url).origin !== url.origin) return bodyOf(response, url);
    await response.body?.cancel();
    this.#authorization = await this.#answer(response.headers.get('www-authenticate') ?? '');
    return bodyOf(await send(), url);
  }

  async #answer(challenge: string): Promise<string | undefined> {
    const login = await this.#login();
    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`).exec(challenge)?.[1] ?? '';
    const realm = /^bearer /i.test(challenge) ? URL.parse(parameter('realm')) : null;
    if (!realm) return login;
    if (realm.protocol !== 'https:' && !isLoopback(this.#base))
      throw new Error(`${this.#host} asks for a login without TLS`);
    realm.searchParams.set('service', parameter('service'));
    realm.searchParams.set('scope', `repository:${this.#name}:pull`);
    const response = await request(realm, this.#signal, login ? { authorization: login } : {});
    const issued = parseJsonFile(shown(realm), await readDocument(await bodyOf(response, realm), realm), tokenFormat);
    return `Bearer ${issued.token ?? issued.access_token}`;
  }

  async #login(): Promise<string | undefined> {
    if (!this.#loginFile) return undefined;
    const { auths } = parseJsonFile(this.#loginFile, await readFile(this.#loginFile), loginsFormat);
    const hostOf = (key: string): string | undefined =>
      /^(?:https?:\/\/)?(?:index\.(?=docker\.io))?([^/]+)/.exec(key)?.[1];
    const auth = Object.entries(auths).find(([key]) => hostOf(key) === this.#host)?.[1].auth;
    return auth && `Basic ${auth}`;
  }
}
