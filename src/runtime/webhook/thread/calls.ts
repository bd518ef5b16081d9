// What the main thread and the admission thread ask of each other.
import type { SecureContextOptions } from 'node:tls';
import type { MessagePort, Worker } from 'node:worker_threads';
import { type BirpcReturn, createBirpc } from 'birpc';
import type { Address } from '../../listen.js';
import type { AdmissionOptions, WebhookServer } from '../admissionServer.js';

export type MainCalls = Pick<AdmissionOptions, 'review' | 'onAnswered'>;

export interface ThreadCalls extends WebhookServer {
  listen: (secure: SecureContextOptions, address: Address, converts: boolean) => Promise<void>;
}

export function connect<TTheirs extends object, TOurs extends object>(
  port: MessagePort | Worker,
  ours: TOurs,
): BirpcReturn<TTheirs, TOurs> {
  return createBirpc<TTheirs, TOurs>(ours, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on('message', listener),
    // The API server gives up on a review by itself.
    timeout: -1,
  });
}
