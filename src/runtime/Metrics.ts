import { Counter, Gauge, Registry, collectDefaultMetrics } from 'prom-client';
import type { WorkQueue } from './WorkQueue.js';

/** Under controller-runtime's names, where `controller` is the name of a table or a sweep. */
export class Metrics {
  readonly registry = new Registry();
  readonly #queues = new Map<string, WorkQueue>();
  readonly #passes = new Counter({
    name: 'controller_runtime_reconcile_total',
    help: 'Passes, by table and result.',
    labelNames: ['controller', 'result'],
    registers: [this.registry],
  });

  constructor() {
    const depth: Gauge = new Gauge({
      name: 'workqueue_depth',
      help: 'Objects that wait for a worker.',
      labelNames: ['name', 'controller'],
      registers: [this.registry],
      collect: () => this.#queues.forEach((queue, name) => depth.set({ name, controller: name }, queue.depth)),
    });
    collectDefaultMetrics({ register: this.registry });
  }

  watchQueue(name: string, queue: WorkQueue): void {
    this.#queues.set(name, queue);
  }

  countPass(controller: string, result: string): void {
    this.#passes.inc({ controller, result });
  }
}
