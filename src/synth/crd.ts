import type { JsonObject } from '../table/json.js';
import type { Resource } from '../table/model.js';

/** Deleting a CRD deletes all its objects, so Argo CD and Flux are told never to. */
const NEVER_PRUNED = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

export function crdOf(
  resource: Resource,
): JsonObject & { apiVersion: string; kind: string; metadata: { name: string; annotations: Record<string, string> } } {
  const { kind, group, plural, shortNames, schema, printerColumns } = resource;
  const standard = { apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata: { type: 'object' } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: NEVER_PRUNED },
    spec: {
      group,
      scope: resource.namespaced ? 'Namespaced' : 'Cluster',
      names: {
        kind,
        listKind: `${kind}List`,
        plural,
        singular: kind.toLowerCase(),
        ...(shortNames.length > 0 && { shortNames: [...shortNames] }),
      },
      versions: [
        {
          name: resource.version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { ...schema, properties: { ...standard, ...schema.properties } } },
          ...(resource.statusSubresource && { subresources: { status: {} } }),
          ...(printerColumns.length > 0 && { additionalPrinterColumns: [...printerColumns] }),
        },
      ],
    },
  };
}
