import type { Clock } from '../../src/kube/Clock.js';

/** Lets promises and `setImmediate` run until a chain of them has had time to end. */
async function drain() {
  for (let turn = 0; turn < 20; turn += 1) await new Promise((resolve) => setImmediate(resolve));
}

/** Stands still until a test moves it. */
export class PausedClock implements Clock {
  #elapsed = 0;
  readonly #timers = new Set<{ at: number; fire: () => void }>();

  constructor(readonly start = Date.UTC(2030, 0, 1)) {}

  now = () => this.start + this.#elapsed;
  monotonic = () => this.#elapsed;

  after = (ms: number, fire: () => void) => {
    const timer = { at: this.#elapsed + ms, fire };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  };

  /** How long until each timer fires, the earliest first. */
  get pending() {
    return [...this.#timers].map(({ at }) => at - this.#elapsed).sort((a, b) => a - b);
  }

  /** Moves on at once, as for a process that was suspended. The next `advance` fires the timers that are overdue. */
  skip(ms: number) {
    this.#elapsed += ms;
  }

  /** Fires each timer at its own time, and lets the work that it starts run before the next. */
  async advance(ms = 0) {
    const until = this.#elapsed + ms;
    for (;;) {
      await drain();
      const [next] = [...this.#timers].filter(({ at }) => at <= until).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.#elapsed = Math.max(this.#elapsed, next.at);
      for (const timer of [...this.#timers]) if (timer.at <= this.#elapsed && this.#timers.delete(timer)) timer.fire();
    }
    this.#elapsed = until;
  }
}
