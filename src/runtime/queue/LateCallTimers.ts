import type { Pass } from '../../engine/pass.js';
import { THE_HOST } from '../../table/agent.js';
import { KeyedMutex } from './KeyedMutex.js';

/**
 * What one controller remembers about the objects of one kind: who is working on each, and whose calls may still land.
 * It goes by name and not by UID, because an outside system knows nothing of an object that was made again.
 */
export class Subjects {
  readonly #settleMs: number;
  readonly #turns = new KeyedMutex();
  readonly #openUntil = new Map<string, number>();
  /** Until then, a call of an earlier process may land. */
  #inheritedUntil: number = 0;
  readonly #cleared = new Set<string>();

  constructor(settleMs: number) {
    this.#settleMs = settleMs;
  }

  /** Call when this process takes over. */
  inherit(): void {
    this.#inheritedUntil = performance.now() + this.#settleMs;
    this.#cleared.clear();
  }

  /** Runs after all earlier work on the key, so that a sweep and a table never act on one object at once. */
  inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.#turns.inTurn(key, work);
  }

  unsettled(key: string): Pass['unsettled'] {
    const now = performance.now();
    if ((this.#openUntil.get(key) ?? 0) > now) return true;
    this.#openUntil.delete(key);
    if (now < this.#inheritedUntil) return this.#cleared.has(key) ? false : 'ask';
    if (this.#cleared.size > 0) this.#cleared.clear();
    return false;
  }

  /** Records the table's answer to `ask`. The first one stands: later states say nothing about the earlier process. */
  answer(key: string, unsettled: boolean): void {
    if (unsettled) this.#openUntil.set(key, this.#inheritedUntil);
    else this.#cleared.add(key);
  }

  leaveOpen(key: string): void {
    this.#openUntil.set(key, performance.now() + this.#settleMs);
    this.#cleared.add(key);
  }

  /** How long until the key is sure to be settled. */
  remainingMs(key: string): number {
    return Math.max(0, (this.#openUntil.get(key) ?? this.#inheritedUntil) - performance.now());
  }
}

/** All the objects of an agent stand for its one host: they take turns, and a call for one unsettles them all. */
export class Host extends Subjects {
  override inherit(): void {
    this.leaveOpen();
  }

  override inTurn<T>(_key: string, work: () => Promise<T>): Promise<T> {
    return super.inTurn(THE_HOST, work);
  }

  override unsettled(): Pass['unsettled'] {
    return super.unsettled(THE_HOST);
  }

  override leaveOpen(): void {
    super.leaveOpen(THE_HOST);
  }

  override remainingMs(): number {
    return super.remainingMs(THE_HOST);
  }
}
