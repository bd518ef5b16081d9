import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { isatty } from 'node:tty';
import { z } from 'zod';
import type { Cluster, Exec } from './kubeconfigFile.js';

/** At a terminal, someone may be logging in. */
const TIME_LIMITS_MS = { unattended: 30_000, atTerminal: 300_000 };
const MAX_OUTPUT_BYTES = 1 << 20;
const EXTENSION = 'client.authentication.k8s.io/exec';

const text = z.string().nullish();
const answerFormat = z.object({
  status: z.object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text }),
});

export interface ExecCredential {
  token: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  expiresAt: number;
  onRejected: () => void;
}

/** Runs a kubeconfig's exec plugin, and keeps its answer until that expires or is rejected. */
export class ExecPlugin {
  readonly #env: NodeJS.ProcessEnv;
  readonly #limits: typeof TIME_LIMITS_MS;
  #kept: { question: string; credential: ExecCredential } | undefined;

  constructor(env: NodeJS.ProcessEnv, limits: typeof TIME_LIMITS_MS = TIME_LIMITS_MS) {
    this.#env = env;
    this.#limits = limits;
  }

  async credential(
    exec: Exec,
    { cluster, ca }: { cluster: Cluster; ca: string | undefined },
    signal?: AbortSignal,
  ): Promise<ExecCredential> {
    const interactive = exec.interactiveMode !== 'Never' && isatty(0);
    const info = JSON.stringify({
      kind: 'ExecCredential',
      apiVersion: exec.apiVersion || 'client.authentication.k8s.io/v1beta1',
      spec: { cluster: exec.provideClusterInfo ? clusterInfoOf(cluster, ca) : undefined, interactive },
    });
    const question = JSON.stringify([exec, info]);
    if (this.#kept?.question === question && Date.now() < this.#kept.credential.expiresAt) return this.#kept.credential;
    try {
      if (exec.interactiveMode === 'Always' && !interactive) throw new Error('needs a terminal');
      const credential: ExecCredential = {
        ...parseAnswer(await this.#run(exec, info, interactive, signal)),
        onRejected: () => void (this.#kept?.credential === credential && (this.#kept = undefined)),
      };
      this.#kept = { question, credential };
      return credential;
    } catch (error) {
      throw new Error(`the exec plugin ${exec.command} ${(error as Error).message}`);
    }
  }

  /** Gives what it prints. */
  #run(exec: Exec, info: string, interactive: boolean, signal: AbortSignal | undefined): Promise<string> {
    const own = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? '']));
    const child = spawn(exec.command, exec.args ?? [], {
      env: { ...this.#env, ...own, KUBERNETES_EXEC_INFO: info },
      stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
      killSignal: 'SIGKILL',
      signal,
    });
    // A process that the plugin leaves behind must hold neither us nor whoever reads our standard error.
    (child.stderr as Socket | null)?.on('data', (bytes) => process.stderr.write(bytes)).unref();
    const limitMs = this.#limits[isatty(0) ? 'atTerminal' : 'unattended'];
    let timer: NodeJS.Timeout;
    return new Promise<string>((resolve, reject) => {
      const fail = (why: string): void => reject(new Error(why));
      let output = '';
      const finish = (): void => void (child.exitCode === 0 && child.stdout?.readableEnded && resolve(output));
      timer = setTimeout(() => fail(`gave no answer within ${limitMs / 1000} s`), limitMs);
      child.stdout?.setEncoding('utf8').on('end', finish);
      child.stdout?.on('data', (piece: string) => {
        if ((output += piece).length > MAX_OUTPUT_BYTES) fail('printed more than 1 MiB');
      });
      child.on('exit', (code, killer) => (code === 0 ? finish() : fail(`ended with ${killer ?? `status ${code}`}`)));
      child.on('error', ({ code, message }: NodeJS.ErrnoException) =>
        fail(code === 'ENOENT' ? `was not found. ${exec.installHint ?? ''}`.trim() : `could not run: ${message}`),
      );
    }).finally(() => {
      clearTimeout(timer);
      if (child.pid) child.kill('SIGKILL');
      child.stdout?.destroy();
    });
  }
}

function clusterInfoOf(cluster: Cluster, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'] || undefined,
    'disable-compression': cluster['disable-compression'] || undefined,
    config: cluster.extensions?.find(({ name }) => name === EXTENSION)?.extension ?? null,
  };
}

/** No error quotes the output, which may hold a token. */
function parseAnswer(output: string): Omit<ExecCredential, 'onRejected'> {
  let status: z.output<typeof answerFormat>['status'];
  try {
    ({ status } = answerFormat.parse(JSON.parse(output.trim())));
  } catch {
    throw new Error('printed no ExecCredential in JSON');
  }
  const [token, cert, key] = [status.token, status.clientCertificateData, status.clientKeyData].map(
    (value) => value || undefined,
  );
  if (!cert !== !key) throw new Error('gave only one of a certificate and its key');
  if (!token && !cert) throw new Error('gave neither a token nor a certificate');
  const expiresAt = status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : Infinity;
  if (Number.isNaN(expiresAt)) throw new Error('gave an expirationTimestamp that is not a time');
  return { token, cert, key, expiresAt };
}
