import jsonPatch from 'fast-json-patch';
import { jsonText, parseJson } from '../../object/jsonText.js';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import { z } from 'zod';
import { type Json, type JsonObject, isJsonObject } from '../../object/json.js';
import { CONVERSION_PATH } from '../../object/names.js';
import type { Resource } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import type { AdmissionRequest, Answer, Reviewer } from './answers.js';
import { type Address, listen, readBody } from '../listen.js';
import type { Logger } from '../observability/log.js';
import { MAX_DEPTH, flattened, isTooDeep } from './nesting.js';

/** A review holds two objects of up to 3 MiB each. */
const MAX_REVIEW_BYTES = 7 * 1024 * 1024;
const HEAD_BYTES = 64 * 1024;

const jsonObject = z.custom<JsonObject>(isJsonObject, 'expected an object');
const reviewFormat = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: z.string().min(1),
    resource: z.object({ group: z.string().default(''), resource: z.string() }),
    subResource: z.string().optional(),
    operation: z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
    name: z.string().default(''),
    namespace: z.string().default(''),
    dryRun: z.boolean().default(false),
    userInfo: jsonObject.default({}),
    object: jsonObject.nullable().default(null),
    oldObject: jsonObject.nullable().default(null),
  }),
});

export interface AdmissionOptions {
  address: Address;
  review: Reviewer;
  /** The kinds that it converts. */
  converted: readonly Resource[];
  onAnswered: (answered: { webhook: string; code: number; seconds: number }) => void;
  log: Logger;
}

export interface WebhookServer {
  renew: (secure: SecureContextOptions) => void | Promise<void>;
  close: () => Promise<void>;
}

/** Serves `POST /validate`, `/mutate/NAME` and `/convert`. */
export async function serveAdmission(
  secure: SecureContextOptions,
  { address, review, converted, onAnswered, log }: AdmissionOptions,
): Promise<WebhookServer> {
  // It brings the schema validator, which most processes need not load.
  const conversions = converted.length > 0 ? await import('./conversionReview.js') : undefined;
  const server = createServer(secure, (request, response) => {
    const [path = ''] = request.url?.split('?') ?? [];
    const webhook = path === CONVERSION_PATH ? path : path.startsWith('/mutate/') ? '/mutate' : '/validate';
    const began = performance.now();
    const converting = webhook === CONVERSION_PATH ? conversions?.answerConversion(request, converted, log) : undefined;
    (converting ?? answer(request, review)).then(
      ([status, body]) => {
        if (typeof body === 'string' && status !== 405 && status !== 500)
          log.warn({ status, error: body }, 'refused a bad admission request');
        onAnswered({ webhook, code: status, seconds: (performance.now() - began) / 1000 });
        response.writeHead(status, { 'content-type': typeof body === 'string' ? 'text/plain' : 'application/json' });
        response.end(typeof body === 'string' ? `${body}\n` : jsonText(body));
      },
      (error: unknown) => {
        log.warn({ error: messageOf(error) }, 'an admission request broke off');
        response.destroy();
      },
    );
  });
  // Longer than the API server keeps an idle connection, or it could send a review down one that we are closing.
  server.keepAliveTimeout = 120_000;
  server.requestTimeout = 30_000;
  server.headersTimeout = 30_000;
  const { close } = await listen(server, address, 'admission');
  return { renew: (next) => server.setSecureContext(next), close };
}

/** The start of a review that is too large, as JSON. The API server says what a request is about before these keys. */
function headOf(chunks: Buffer[]): string | undefined {
  const text = Buffer.concat(chunks, HEAD_BYTES).toString('utf8');
  const end = text.search(/,\s*"(userInfo|object|oldObject)"\s*:/);
  return end < 0 ? undefined : `${text.slice(0, end)}}}`;
}

function withinLimits(admission: AdmissionRequest, unread: boolean): AdmissionRequest {
  const { object, oldObject } = admission;
  if (!unread && !isTooDeep(object) && !isTooDeep(oldObject)) return admission;
  const what = unread
    ? `a request whose review is larger than ${MAX_REVIEW_BYTES / 2 ** 20} MiB`
    : `an object that is nested more than ${MAX_DEPTH} levels deep`;
  return { ...admission, object: flattened(object), oldObject: flattened(oldObject), pastLimit: { what, unread } };
}

function patchFor({ before, after }: NonNullable<Answer['change']>): JsonObject {
  const operations = jsonPatch.compare(before as JsonObject, after as JsonObject) as unknown as Json;
  return { patchType: 'JSONPatch', patch: Buffer.from(jsonText(operations)).toString('base64') };
}

/** A warning travels in a header, so the API server drops one with a control character. */
function asWarning(message: string): string {
  return message.replace(/\p{Cc}/gu, ' ');
}

async function answer(request: IncomingMessage, review: Reviewer): Promise<[number, string | JsonObject]> {
  const [route, mutation] = /^\/(?:validate|mutate\/([a-z0-9-]+))(?:\?|$)/.exec(request.url ?? '') ?? [];
  if (!route) return [404, 'admission is served at /validate and /mutate/NAME'];
  if (request.method !== 'POST') return [405, 'use POST'];
  const chunks: Buffer[] = [];
  const body = await readBody(request, MAX_REVIEW_BYTES, chunks);
  const bad = (why: string): [number, string] =>
    body === undefined ? [413, `a review is at most ${MAX_REVIEW_BYTES} bytes`] : [400, why];
  let json: unknown;
  try {
    // A review that is too large gets a verdict too, as `failurePolicy: Ignore` takes an HTTP error for consent.
    json = parseJson(body ?? headOf(chunks) ?? '');
  } catch {
    return bad('the body is not JSON');
  }
  const parsed = reviewFormat.safeParse(json);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return bad(`the body is not an admission.k8s.io/v1 AdmissionReview: ${issue?.path.join('.')}: ${issue?.message}`);
  }
  const { apiVersion, kind, request: admission } = parsed.data;
  const { verdict, change } = await review(withinLimits(admission, body === undefined), mutation);
  // The API server then applies the webhook's `failurePolicy` as it stands in the cluster.
  // Not 503, whose text it keeps from the user.
  if (verdict.type === 'unavailable') return [500, verdict.message];
  const response =
    verdict.type === 'allow'
      ? { allowed: true, ...(change && patchFor(change)) }
      : { allowed: false, status: { code: 403, reason: 'Forbidden', message: verdict.message } };
  return [
    200,
    { apiVersion, kind, response: { uid: admission.uid, ...response, warnings: verdict.warnings?.map(asWarning) } },
  ];
}
