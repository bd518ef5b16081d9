import { createSecureContext } from 'node:tls';
import { hasCode } from '../../kube/ApiError.js';
import { type Clock, sleep } from '../../kube/Clock.js';
import { messageOf } from '../../text/messageOf.js';
import type { Server } from '../effects/implementation.js';
import type { Logger } from '../observability/log.js';
import type { WebhookServer } from './admissionServer.js';
import type { CertificateSource, KeyPair } from './certificates.js';

const FIRST_CERTIFICATE_RETRY_MS = 1000;

/** Starts a server once there is a certificate, and follows its renewals. Undefined if the signal comes first. */
export async function serveWithCertificate(
  certificate: CertificateSource,
  serve: (pair: KeyPair) => Promise<WebhookServer>,
  { log, clock, signal }: { log: Logger; clock: Clock; signal: AbortSignal },
): Promise<Server | undefined> {
  const fetchPair = async (): Promise<KeyPair | undefined> => {
    try {
      const pair = await certificate.current();
      // Two files can be read between their writes.
      createSecureContext(pair);
      return pair;
    } catch (error) {
      log[hasCode(error, 409) ? 'debug' : 'warn'](
        { error: messageOf(error) },
        'cannot get the webhook certificate; trying again',
      );
      return undefined;
    }
  };
  let served = await fetchPair();
  while (!served && (await sleep(clock, FIRST_CERTIFICATE_RETRY_MS, signal))) served = await fetchPair();
  if (!served) return undefined;

  const server = await serve(served);
  const closing = new AbortController();
  void (async () => {
    while (await sleep(clock, certificate.pollMs, closing.signal)) {
      const pair = await fetchPair();
      if (!pair || pair.cert === served.cert) continue;
      await server.renew((served = pair));
      log.info({}, 'serving a new webhook certificate');
    }
  })();
  return { close: () => (closing.abort(), server.close()) };
}
