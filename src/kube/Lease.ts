import type { KubeObject } from '../object/json.js';
import type { ApiResource } from '../object/ApiResource.js';
import { hasCode } from './ApiError.js';
import { type Clock, sleep, systemClock } from './Clock.js';
import type { KubeClient, RequestOptions } from './KubeClient.js';

export const LEASES: ApiResource = {
  kind: 'Lease',
  apiVersion: 'coordination.k8s.io/v1',
  plural: 'leases',
  namespaced: true,
};

export interface LeaseOptions {
  name: string;
  namespace: string;
  /** Unique to this process. */
  identity: string;
  durationMs: number;
  renewDeadlineMs: number;
  retryMs: number;
}

type Spec = {
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  leaseTransitions?: number;
  acquireTime?: string;
  renewTime?: string;
};
type LeaseRecord = KubeObject & { spec?: Spec };

const LOST = { monotonic: -Infinity, wall: 0 };

/** The API server demands exactly six fractional digits. */
export function microTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '000Z');
}

/**
 * Leader election. It compares no clocks between hosts: another holder's time runs out when we have seen its record
 * unchanged for its duration. It is no fence, as a process can be paused between `isHeld` and what it does next.
 */
export class Lease {
  readonly #client: KubeClient;
  readonly #options: LeaseOptions;
  readonly #onError: (error: unknown) => void;
  readonly #clock: Clock;
  #seen: { record: LeaseRecord; at: number } | undefined;
  /** When our last successful renewal was sent, on both clocks. */
  #renewed: { monotonic: number; wall: number } | undefined;

  constructor(
    client: KubeClient,
    options: LeaseOptions,
    onError: (error: unknown) => void,
    clock: Clock = systemClock,
  ) {
    this.#clock = clock;
    this.#client = client;
    this.#options = options;
    this.#onError = onError;
  }

  isHeld(): boolean {
    return this.#remainingMs() > 0;
  }

  /** Resolves once it is held, or the signal aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !(await this.#attempt())) await sleep(this.#clock, this.#options.retryMs / 2, signal);
  }

  /** Renews until the signal aborts, or until it is lost, which is final. */
  async keep(signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(this.#clock, Math.min(this.#options.retryMs, this.#remainingMs()), signal);
      if (signal.aborted) return;
      if (!this.isHeld()) return void (this.#renewed = LOST);
      // A request can hang past the deadline, and running calls must be stopped then, not when it returns.
      const answered = new AbortController();
      await Promise.race([this.#attempt(), sleep(this.#clock, this.#remainingMs(), answered.signal)]);
      answered.abort();
    }
  }

  /** Call only after all work has stopped. */
  async release(): Promise<void> {
    const held = this.isHeld();
    this.#renewed = LOST;
    if (held)
      await this.#write(this.#seen?.record, { holderIdentity: '', leaseDurationSeconds: 1 }).catch(this.#onError);
  }

  /** The monotonic clock stops while a VM is suspended, so the wall clock has to agree. */
  #remainingMs(): number {
    const { monotonic, wall } = this.#renewed ?? LOST;
    return Math.max(
      0,
      this.#options.renewDeadlineMs - Math.max(this.#clock.monotonic() - monotonic, this.#clock.now() - wall),
    );
  }

  async #attempt(): Promise<boolean> {
    const { identity, durationMs, name, namespace } = this.#options;
    const sent = { monotonic: this.#clock.monotonic(), wall: this.#clock.now() };
    try {
      const record = await this.#client.get<LeaseRecord>(LEASES, { name, namespace }, this.#requestOptions());
      if (record && record.metadata.resourceVersion !== this.#seen?.record.metadata.resourceVersion)
        this.#seen = { record, at: this.#clock.monotonic() };
      // A record that was deleted under its holder still counts: that holder may be at work.
      const { holderIdentity, leaseDurationSeconds = 0, leaseTransitions = -1 } = this.#seen?.record.spec ?? {};
      const ours = holderIdentity === identity;
      if (!ours && this.#renewed) this.#renewed = LOST;
      if (this.#renewed && !this.isHeld()) return false;
      if (!ours && holderIdentity && this.#clock.monotonic() - (this.#seen?.at ?? 0) < leaseDurationSeconds * 1000)
        return false;
      const taken = ours ? {} : { acquireTime: microTime(sent.wall), leaseTransitions: leaseTransitions + 1 };
      await this.#write(record, {
        ...taken,
        holderIdentity: identity,
        leaseDurationSeconds: Math.ceil(durationMs / 1000),
      });
      if (this.#renewed !== LOST) this.#renewed = sent;
      return true;
    } catch (error) {
      if (!hasCode(error, 409)) this.#onError(error);
      return false;
    }
  }

  async #write(record: LeaseRecord | undefined, change: Spec): Promise<void> {
    const { name, namespace } = this.#options;
    const spec = { ...record?.spec, ...change, renewTime: microTime(this.#clock.now()) };
    const options = this.#requestOptions();
    const written = record
      ? await this.#client.update<LeaseRecord>(LEASES, { ...record, spec }, options)
      : await this.#client.create<LeaseRecord>(LEASES, { metadata: { name, namespace }, spec }, options);
    this.#seen = { record: written, at: this.#clock.monotonic() };
  }

  #requestOptions(): RequestOptions {
    return { reserved: true, signal: AbortSignal.timeout(Math.ceil(this.#options.renewDeadlineMs / 3)) };
  }
}
