import tls, { type SecureContextOptions } from 'node:tls';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { BirpcReturn } from 'birpc';
import type { Clock } from '../../../kube/Clock.js';
import type { Controller } from '../../../table/model.js';
import { messageOf } from '../../../text/messageOf.js';
import type { Caches } from '../../cluster/Caches.js';
import type { AdmissionOptions, WebhookServer } from '../admissionServer.js';
import { CacheFeed } from './CacheFeed.js';
import { type MainCalls, type ThreadCalls, connect } from './calls.js';
import { copiedGuardsOf } from './copiedGuards.js';

/** A request leaves little garbage, so more room would only cost memory. */
const YOUNG_GENERATION_MB = 3;

/** The `workerData` of the thread. */
export type ThreadData<T> = T & { updates: MessagePort };

/** Each thread has its own, and only this one's follow flags such as --tls-min-v1.3. */
function withTlsDefaults(secure: SecureContextOptions): SecureContextOptions {
  return {
    minVersion: tls.DEFAULT_MIN_VERSION,
    maxVersion: tls.DEFAULT_MAX_VERSION,
    ciphers: tls.DEFAULT_CIPHERS,
    ecdhCurve: tls.DEFAULT_ECDH_CURVE,
    ...secure,
  };
}

/** The main thread's end of a thread that serves the webhooks, so that no pass and no collection of the caches delays them. */
export class AdmissionThread {
  /** Aborted, with the error, if the thread dies. */
  readonly failed: AbortSignal;
  readonly #worker: Worker;
  readonly #updates: MessagePort;
  readonly #ours: Partial<MainCalls> = {};
  readonly #theirs: BirpcReturn<ThreadCalls, Partial<MainCalls>>;

  /** `script` compiles the controllers from `data`, and calls `serveInThread`. */
  constructor(script: string, data: object) {
    const [{ port1, port2: updates }, failure] = [new MessageChannel(), new AbortController()];
    this.failed = failure.signal;
    this.#updates = port1;
    this.#worker = new Worker(script, {
      workerData: { ...data, updates },
      transferList: [updates],
      // Those of a program that embeds us can be ones that a thread refuses, such as --input-type.
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
    this.#theirs = connect(this.#worker, this.#ours);
    this.#worker.on('error', (cause) => {
      const error = new Error(`the admission thread failed: ${messageOf(cause)}`, { cause });
      failure.abort(error);
      this.#theirs.$close(error);
    });
  }

  /** Whether the thread would answer anything that these controllers' other work could delay. */
  static isOfUseTo(controllers: readonly Controller[], audits: boolean): boolean {
    const works = controllers.some(({ tables, sweeps, procedures }) => [tables, sweeps, procedures].flat().length > 0);
    return (works || audits) && copiedGuardsOf(controllers).size > 0;
  }

  /** Until this is called, the thread passes every request on. */
  feed(caches: Caches, controllers: readonly Controller[], clock: Clock, signal: AbortSignal): Promise<void> {
    const readers = [...copiedGuardsOf(controllers).values()].flat();
    return new CacheFeed(caches, readers, this.#updates).run(clock, signal);
  }

  async serve(
    secure: SecureContextOptions,
    { address, review, onAnswered, converted }: AdmissionOptions,
  ): Promise<WebhookServer> {
    Object.assign(this.#ours, { review, onAnswered });
    await this.#theirs.listen(withTlsDefaults(secure), address, converted.length > 0);
    // These fail only if the thread is gone, which `failed` reports.
    const ignore = (): void => undefined;
    return {
      renew: (next) => this.#theirs.renew(withTlsDefaults(next)).catch(ignore),
      close: () => this.#theirs.close().catch(ignore),
    };
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}
