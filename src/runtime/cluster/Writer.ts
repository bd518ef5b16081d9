import { createHash } from 'node:crypto';
import { whyNotOurs } from '../../engine/children.js';
import { API_UNAVAILABLE, type Reply, type Write } from '../../engine/pass.js';
import { ApiError } from '../../kube/ApiError.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import { type JsonObject, type KubeObject, keyOf, objectKey } from '../../object/json.js';
import { messageOf } from '../../text/messageOf.js';
import type { ClusterView } from './ClusterView.js';
import { KeyedMutex } from '../queue/KeyedMutex.js';

const REFUSALS: Readonly<Record<number, string>> = {
  400: 'Invalid',
  403: 'Forbidden',
  404: 'NotFound',
  413: 'Invalid',
  422: 'Invalid',
};

export function unavailable(error: unknown): Reply {
  const open = error instanceof ApiError && error.outcomeUnknown;
  return { type: 'fault', fault: { name: API_UNAVAILABLE, message: messageOf(error), retry: true }, open };
}

/** Sends the engine's writes, and tells the cache what each one did, or may have done. */
export class Writer {
  readonly #client: KubeClient;
  readonly #view: ClusterView;
  readonly #applying = new KeyedMutex();
  /** For a cached object that nobody has changed since we applied it, the digest of what we sent. */
  readonly #applied = new WeakMap<KubeObject, string>();

  constructor(client: KubeClient, view: ClusterView) {
    this.#client = client;
    this.#view = view;
  }

  /** `beforeSend` is called after every wait, and stops the write by throwing. */
  write(write: Write, beforeSend?: () => void): Promise<Reply> {
    // Of two owners that want one name, the second must see the first's child.
    if (write.verb !== 'apply') return this.#write(write, beforeSend);
    return this.#applying.inTurn(objectKey(write.resource.kind, write.name), () => this.#write(write, beforeSend));
  }

  async #write(write: Write, beforeSend: (() => void) | undefined): Promise<Reply> {
    const key = keyOf(write.name);
    const cache =
      'dryRun' in write && write.dryRun ? undefined : this.#view.cacheFor(write.resource, write.name.namespace);
    const cached = cache?.store.get(key);
    const message = whyNotOurs(cached, write);
    if (message) return { type: 'fault', fault: { name: 'AlreadyExists', message, retry: true }, open: false };
    const digest =
      write.verb === 'apply'
        ? createHash('sha256')
            .update(JSON.stringify([write.fieldManager, write.body]))
            .digest('base64')
        : '';
    if (cached && this.#applied.get(cached) === digest) return { type: 'value', value: cached };
    const doubt = (): void =>
      cache?.doubt(
        key,
        'resourceVersion' in write ? write.resourceVersion : cache.store.get(key)?.metadata.resourceVersion,
      );
    try {
      const object = await this.#send(write, beforeSend);
      // The reply to a write that deletes the object carries no version for its absence.
      if (!object || isReleased(object)) doubt();
      else cache?.store.learn(object.metadata.resourceVersion, key, object);
      const stored = digest && cache?.store.get(key);
      if (stored && stored.metadata.resourceVersion === object?.metadata.resourceVersion)
        this.#applied.set(stored, digest);
      return { type: 'value', value: object && !isReleased(object) ? object : null };
    } catch (error) {
      const reply = replyTo(write, error);
      if (reply.type !== 'fault' || reply.open || reply.fault.name === 'AlreadyExists') doubt();
      return reply;
    }
  }

  async #send(write: Write, beforeSend: (() => void) | undefined): Promise<KubeObject | undefined> {
    const { resource, name } = write;
    switch (write.verb) {
      case 'patch': {
        const metadata = { ...(write.body.metadata as JsonObject | undefined), resourceVersion: write.resourceVersion };
        return this.#client.patch(
          resource,
          name,
          { ...write.body, metadata },
          { subresource: write.status ? 'status' : undefined, beforeSend },
        );
      }
      case 'create':
      case 'apply':
        return this.#client[write.verb](resource, write.body, {
          dryRun: write.dryRun,
          fieldManager: write.fieldManager,
          beforeSend,
        });
      case 'delete':
        await this.#client.delete(
          resource,
          name,
          { uid: write.uid, resourceVersion: write.resourceVersion },
          { beforeSend },
        );
        return undefined;
    }
  }
}

function isReleased({ metadata }: KubeObject): boolean {
  return (
    metadata.deletionTimestamp !== undefined && !metadata.finalizers?.length && !metadata.deletionGracePeriodSeconds
  );
}

export function replyTo(write: Write, error: unknown): Reply {
  if (!(error instanceof ApiError)) return unavailable(error);
  const making = write.verb === 'create' || write.verb === 'apply';
  const name = error.reason === 'AlreadyExists' ? error.reason : REFUSALS[error.code];
  if ((error.code === 409 && !name) || (error.code === 404 && !making)) return { type: 'conflict' };
  return name
    ? { type: 'fault', fault: { name, message: error.message, retry: true }, open: false }
    : unavailable(error);
}
