import { resourceFormat } from '../format/documents.js';
import type { Resource } from '../model.js';
import type { Source } from '../source.js';
import { BOOL, INT, type ObjectType, STRING, listOf, mapOf, objectOf } from '../valueType.js';
import { compileSchema, typeOfSchema } from './schema.js';

const NAMING = { name: STRING, namespace: STRING };
const TAGS = { labels: mapOf(STRING), annotations: mapOf(STRING) };

const METADATA = objectOf({
  ...NAMING,
  ...TAGS,
  uid: STRING,
  generation: INT,
  creationTimestamp: STRING,
  deletionTimestamp: STRING,
  finalizers: listOf(STRING),
  ownerReferences: listOf(
    objectOf({
      apiVersion: STRING,
      kind: STRING,
      name: STRING,
      uid: STRING,
      controller: BOOL,
      blockOwnerDeletion: BOOL,
    }),
  ),
});

export function compileResource(source: Source, declaredBy: string | undefined): Resource {
  const { metadata, description, group, version, plural, scope, namespace, ...rest } = source.parse(resourceFormat);
  const { shortNames, external, optional, statusSubresource, printerColumns } = rest;
  const schema = compileSchema(source.at('schema'));
  const body = typeOfSchema(schema);
  if (body.kind !== 'object')
    return source.at('schema').fail('The schema of a resource needs "type: object" and "properties".');
  if (namespace && scope === 'Cluster')
    source.at('namespace').failAtKey('A cluster-scoped kind has no namespace. Remove it.');
  if (!external && !group.includes('.'))
    source.at('group').fail('The group of a CRD needs a dot, as in "example.com".');
  const fields = { ...body.fields, apiVersion: STRING, kind: STRING, metadata: METADATA };
  return {
    description,
    group,
    version,
    plural,
    namespace,
    shortNames,
    external,
    optional,
    statusSubresource,
    kind: metadata.name,
    declaredBy,
    source,
    apiVersion: group === '' ? version : `${group}/${version}`,
    namespaced: scope === 'Namespaced',
    printerColumns,
    schema,
    type: { ...body, fields, resource: metadata.name },
  };
}

function withoutFields(type: ObjectType, names: readonly string[]): ObjectType {
  const kept = Object.entries(type.fields).filter(([name]) => !names.includes(name));
  return { ...type, fields: Object.fromEntries(kept), required: type.required.filter((name) => !names.includes(name)) };
}

/** What a `status` step may write. The engine keeps `observedGeneration`, and conditions have their own step. */
export function statusTypeOf(resource: Resource): ObjectType | undefined {
  const { status } = resource.type.fields;
  return status?.kind === 'object' ? withoutFields(status, ['observedGeneration', 'conditions']) : undefined;
}

/** What a `patch` step may write. Lists that others share, such as finalizers, have their own steps. */
export function patchTypeOf(resource: Resource): ObjectType {
  const body = withoutFields(resource.type, ['apiVersion', 'kind', 'status']);
  return { ...body, fields: { ...body.fields, metadata: objectOf(TAGS) } };
}

/** What a `create` or `apply` step may write. */
export function manifestTypeOf(resource: Resource): ObjectType {
  const body = withoutFields(resource.type, resource.statusSubresource ? ['apiVersion', 'status'] : ['apiVersion']);
  const required = resource.namespaced && !resource.namespace ? ['name', 'namespace'] : ['name'];
  const metadata = objectOf({ ...(resource.namespaced ? NAMING : { name: STRING }), ...TAGS }, required);
  return { ...body, fields: { ...body.fields, metadata }, required: [...body.required, 'metadata'] };
}
