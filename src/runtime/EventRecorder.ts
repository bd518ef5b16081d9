import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { EventNote } from '../engine/pass.js';
import type { KubeClient } from '../kube/KubeClient.js';
import type { KubeObject } from '../table/json.js';
import type { ApiResource } from '../table/model.js';
import { messageOf } from '../table/problem.js';
import type { Logger } from './log.js';

export const EVENTS: ApiResource = {
  kind: 'Event',
  apiVersion: 'events.k8s.io/v1',
  plural: 'events',
  namespaced: true,
};
const MAX_NOTE_BYTES = 1024;

/** The API server demands exactly six fractional digits. */
export function microTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '000Z');
}

/** Events are best effort: one that cannot be stored is logged, and fails nothing. */
export class EventRecorder {
  readonly #client: KubeClient;

  constructor(client: KubeClient) {
    this.#client = client;
  }

  async record(
    regarding: KubeObject,
    event: EventNote,
    source: { controller: string; action: string },
    log: Logger,
  ): Promise<void> {
    const { apiVersion, kind, metadata } = regarding;
    const { name, namespace, uid } = metadata;
    log[event.type === 'Warning' ? 'warn' : 'info']({ reason: event.reason, note: event.note }, 'event');
    try {
      await this.#client.create(EVENTS, {
        ...event,
        metadata: {
          name: `${name.slice(0, 230).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}`,
          namespace: namespace ?? 'default',
        },
        note: event.note.slice(0, new TextEncoder().encodeInto(event.note, new Uint8Array(MAX_NOTE_BYTES)).read),
        regarding: { apiVersion, kind, name, namespace, uid },
        eventTime: microTime(Date.now()),
        action: source.action,
        reportingController: `interlock.dev/${source.controller}`,
        reportingInstance: hostname().slice(0, 128),
      });
    } catch (error) {
      log.warn({ reason: event.reason, error: messageOf(error) }, 'cannot store the event');
    }
  }
}
