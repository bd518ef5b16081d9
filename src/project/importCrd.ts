// A CustomResourceDefinition as a Resource document: the inverse of synth/crd.ts.
import { z } from 'zod';
import { NEVER_PRUNED } from '../object/neverPruned.js';
import { API_VERSION } from '../table/format/documents.js';
import { fields, mapping } from '../source/formats.js';
import { type JsonObject, isJsonObject } from '../object/json.js';
import type { Source } from '../source/Source.js';

const texts = z.record(z.string(), z.string()).nullish();
const words = z.array(z.string()).nullish();

const versionFormat = mapping({
  name: z.string(),
  served: z.boolean(),
  storage: z.boolean(),
  deprecated: z.boolean().nullish(),
  deprecationWarning: z.string().nullish(),
  schema: mapping({ openAPIV3Schema: fields }),
  subresources: mapping({ status: fields.nullish(), scale: fields.nullish() }).nullish(),
  additionalPrinterColumns: z.array(fields).nullish(),
  selectableFields: z.array(mapping({ jsonPath: z.string() })).nullish(),
});

const crdFormat = z.object({
  apiVersion: z.literal('apiextensions.k8s.io/v1', 'only apiextensions.k8s.io/v1 can be imported'),
  metadata: z.object({ labels: texts, annotations: texts }),
  spec: mapping({
    group: z.string().regex(/^[a-z0-9][-.a-z0-9]*$/, 'expected a domain name'),
    scope: z.string(),
    names: mapping({
      kind: z.string(),
      plural: z.string().regex(/^[a-z][-a-z0-9]*$/, 'expected lower-case letters'),
      singular: z.string().nullish(),
      listKind: z.string().nullish(),
      shortNames: words,
      categories: words,
    }),
    versions: z.array(versionFormat).min(1),
    conversion: fields.nullish(),
    preserveUnknownFields: z.literal(false, 'put x-kubernetes-preserve-unknown-fields in the schema instead').nullish(),
  }),
});

/** These say who applied the CRD to some cluster, and nothing about the CRD. */
const BOOKKEEPING =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|meta\.helm\.sh\/|app\.kubernetes\.io\/managed-by)/;

export interface Imported {
  kind: string;
  group: string;
  plural: string;
  document: JsonObject;
}

/** Drops the fields that are empty or undefined. */
function tidy(record: Record<string, unknown>): JsonObject {
  const says = (value: unknown): boolean =>
    typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== undefined;
  return Object.fromEntries(Object.entries(record).filter(([, value]) => says(value))) as JsonObject;
}

function ownTags(tags: Record<string, string> | null | undefined): Record<string, string> {
  const added: Record<string, string> = NEVER_PRUNED;
  return Object.fromEntries(
    Object.entries(tags ?? {}).filter(([key, value]) => !BOOKKEEPING.test(key) && added[key] !== value),
  );
}

/** Synth puts the three standard fields back, so they stay only if they say more than their type. */
function withoutStandardFields(schema: Record<string, unknown>): Record<string, unknown> {
  if (!isJsonObject(schema.properties)) return schema;
  const kept = Object.entries(schema.properties).filter(
    ([name, field]) =>
      !['apiVersion', 'kind', 'metadata'].includes(name) ||
      Object.keys(field ?? {}).some((key) => key !== 'type' && key !== 'description'),
  );
  return { ...schema, properties: Object.fromEntries(kept) };
}

function partsOf({ name, served, subresources, schema, ...version }: z.infer<typeof versionFormat>): JsonObject {
  return tidy({
    version: name,
    served: served ? undefined : false,
    deprecated: version.deprecated || undefined,
    deprecationWarning: version.deprecationWarning,
    statusSubresource: subresources?.status ? true : undefined,
    scaleSubresource: subresources?.scale,
    selectableFields: version.selectableFields?.map(({ jsonPath }) => jsonPath),
    printerColumns: version.additionalPrinterColumns,
    schema: withoutStandardFields(schema.openAPIV3Schema),
  });
}

/** A bound is a double to the API server too, but a default or a member of an enum is exact. */
function refuseInexactValues(source: Source, exact: boolean = false): void {
  if (exact && Number.isInteger(source.value) && !Number.isSafeInteger(source.value))
    source.fail('An integer beyond 2^53 would lose digits here. Remove it, or make the field a string.');
  for (const item of source.items()) refuseInexactValues(item, exact);
  for (const [key, child] of source.entries()) refuseInexactValues(child, exact || key === 'default' || key === 'enum');
}

/** The objects of a document, which may be a List. */
export function objectsIn(source: Source): Source[] {
  return /List$/.test(String(source.at('kind').value)) ? source.at('items').items().flatMap(objectsIn) : [source];
}

/** Tables use the version `wanted`, or else the stored one, or if that is not served the first that is. */
export function importCrd(source: Source, external: boolean, wanted: string | undefined): Imported {
  const { metadata, spec } = source.parse(crdFormat);
  const { group, scope, versions, conversion } = spec;
  const { kind, plural, singular, listKind, shortNames, categories } = spec.names;
  const at = source.at('spec').at('versions');
  const [stored, second] = versions.filter(({ storage }) => storage);
  if (!stored || second) return at.failAtKey('Exactly one version must have "storage: true".');
  const served = [stored, ...versions].filter((version) => version.served);
  const main = wanted === undefined ? (served[0] ?? stored) : served.find(({ name }) => name === wanted);
  if (!main)
    return at.failAtKey(
      `${kind} does not serve ${wanted}. It serves ${[...new Set(served.map(({ name }) => name))].join(', ')}.`,
    );
  const installed = {
    labels: ownTags(metadata.labels),
    annotations: ownTags(metadata.annotations),
    storageVersion: stored === main ? undefined : stored.name,
    conversion: conversion?.strategy === 'None' ? undefined : conversion,
  };
  refuseInexactValues(at);
  const document = tidy({
    apiVersion: API_VERSION,
    kind: 'Resource',
    metadata: { name: kind },
    external: external || undefined,
    group,
    plural,
    singular: singular && singular !== kind.toLowerCase() ? singular : undefined,
    listKind: listKind && listKind !== `${kind}List` ? listKind : undefined,
    shortNames,
    categories,
    scope,
    ...installed,
    ...partsOf(main),
    otherVersions: versions.filter((version) => version !== main).map(partsOf),
  });
  return { kind, group, plural, document };
}
