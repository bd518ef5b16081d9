import type { Pass } from '../../engine/pass.js';
import type { Clock } from '../../kube/Clock.js';
import {
  type LateCall,
  canBeUnsettled,
  entriesAtTakeover,
  entryAfter,
  unsettledOf,
} from '../../reconcile/lateCalls.js';
import type { Controller, Sweep, Table } from '../../table/model.js';

/** Keeps one controller's entries about late calls, each until its time is over. Keys are those of `lockKeyOf`. */
export class LateCallTimers {
  readonly #controller: Controller;
  readonly #settleMs: number;
  readonly #clock: Clock;
  /** When each call that this process left open has settled, the earliest first. */
  readonly #openUntil = new Map<string, number>();
  /** The entries that last as long as the takeover. */
  #answers = new Map<string, LateCall>();
  #takeoverUntil: number = -Infinity;

  constructor(controller: Controller, settleMs: number, clock: Clock) {
    this.#controller = controller;
    this.#settleMs = settleMs;
    this.#clock = clock;
  }

  /** Call when this process starts to act. */
  takeOver(): void {
    this.#takeoverUntil = this.#clock.monotonic() + this.#settleMs;
    this.#answers = new Map(Object.entries(entriesAtTakeover(this.#controller)));
  }

  unsettled({ resource }: Table | Sweep, key: string): Pass['unsettled'] {
    return canBeUnsettled(this.#controller, resource.kind) && unsettledOf(this.#entryOf(key), this.#isTakingOver());
  }

  record(program: Table | Sweep, key: string, pass: Pass): void {
    if (!canBeUnsettled(this.#controller, program.resource.kind)) return;
    const entry = entryAfter(program, pass, this.#entryOf(key), this.#isTakingOver());
    if (entry === 'open') {
      this.#openUntil.delete(key);
      this.#openUntil.set(key, this.#clock.monotonic() + this.#settleMs);
    } else if (entry) this.#answers.set(key, entry);
  }

  /** How long until the key is sure to be settled. */
  remainingMs(key: string): number {
    return Math.max(0, (this.#openUntil.get(key) ?? this.#takeoverUntil) - this.#clock.monotonic());
  }

  #isTakingOver(): boolean {
    return this.#clock.monotonic() < this.#takeoverUntil;
  }

  #entryOf(key: string): LateCall | undefined {
    for (const [open, until] of this.#openUntil) {
      if (until > this.#clock.monotonic()) break;
      this.#openUntil.delete(open);
    }
    if (!this.#isTakingOver()) this.#answers.clear();
    return this.#openUntil.has(key) ? 'open' : this.#answers.get(key);
  }
}
