import { z } from 'zod';

/** What `POST /faults` takes: something to go wrong with the next calls of one method. */
export const injectedFaultFormat = z.strictObject({
  method: z.string(),
  /** Only calls that mention this volume. */
  volumeID: z.string().optional(),
  times: z.int().min(1).default(1),
  /** Fail with this fault type, and change nothing. */
  fail: z.string().optional(),
  level: z.enum(['request', 'task', 'volume']).default('task'),
  /** Take effect this much later, whether or not the caller is still there. */
  delayMs: z.int().min(0).max(3_600_000).default(0),
  /** Take effect, but drop the connection with no reply. */
  loseReply: z.boolean().default(false),
  /** Succeed, but leave these elements out of the volume's result. */
  omit: z.array(z.string()).default([]),
});

export type InjectedFault = z.infer<typeof injectedFaultFormat>;

export class InjectedFaults {
  #planned: InjectedFault[] = [];

  plan(injected: InjectedFault): void {
    this.#planned.push(injected);
  }

  clear(volumeID?: string): void {
    this.#planned = this.#planned.filter((injected) => volumeID !== undefined && injected.volumeID !== volumeID);
  }

  /** Uses up the first one that fits. */
  take(method: string, body: string): InjectedFault | undefined {
    const found = this.#planned.find(
      (injected) => injected.method === method && body.includes(injected.volumeID ?? ''),
    );
    if (found && (found.times -= 1) === 0) this.#planned = this.#planned.filter((injected) => injected !== found);
    return found;
  }
}
