import { type JsonObject, isJsonObject } from './json.js';
import type { ApiResource } from './ApiResource.js';

/** As the API server stores a Secret. Sent as `stringData`, a key would never count as unchanged, and no apply could remove it. */
export function withStringDataStored<TBody extends JsonObject>({ apiVersion, kind }: ApiResource, body: TBody): TBody {
  const { stringData, ...rest } = body;
  if (apiVersion !== 'v1' || kind !== 'Secret' || !isJsonObject(stringData)) return body;
  const texts = Object.entries(stringData).filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  const encoded = Object.fromEntries(texts.map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
  return { ...rest, data: { ...(body.data as JsonObject | undefined), ...encoded } } as JsonObject as TBody;
}
