import type { KubeClient } from '../kube/KubeClient.js';
import { crdOf } from '../synth/crd.js';
import { createApp } from '../synth/createApp.js';
import type { Installation } from '../synth/installation.js';
import type { JsonObject, KubeObject } from '../table/json.js';
import type { ApiResource, Project, Resource } from '../table/model.js';
import { waitFor } from './waitFor.js';

const TOKEN_SECONDS = 365 * 86_400;

/** Good for the built-in kinds that the manifests hold. */
export function apiResourceOf({ apiVersion, kind, metadata }: KubeObject): ApiResource {
  return {
    apiVersion,
    kind,
    plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`,
    namespaced: metadata.namespace !== undefined,
  };
}

function standInCrd(resource: Resource): JsonObject {
  const crd = crdOf({ ...resource, schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } });
  const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for local development' };
  return { ...crd, metadata: { ...crd.metadata, annotations } };
}

/** There is no kubelet: the controller runs as a local process, and the API server calls it there. */
function forLocalProcess(object: KubeObject, webhookUrl: string): KubeObject {
  if (object.kind === 'Deployment') return { ...object, spec: { ...(object.spec as JsonObject), replicas: 0 } };
  if (object.kind !== 'ValidatingWebhookConfiguration') return object;
  const clientConfig = { url: webhookUrl };
  return { ...object, webhooks: (object.webhooks as JsonObject[]).map((entry) => ({ ...entry, clientConfig })) };
}

/** Applies the synthesized manifests and what they take for granted. Returns a token of their ServiceAccount. */
export async function install(
  client: KubeClient,
  project: Project,
  installation: Installation,
  { standIns, webhookUrl, signal }: { standIns: readonly Resource[]; webhookUrl: string; signal: AbortSignal },
): Promise<string> {
  const manifests = createApp(project, installation).charts.flatMap((chart) => chart.toJson() as KubeObject[]);
  const needed = new Set(
    manifests.flatMap(({ metadata }) => metadata.namespace ?? []).filter((name) => name !== installation.namespace),
  );
  const namespaces = [...needed].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
  const objects = [...namespaces, ...standIns.map(standInCrd), ...manifests] as KubeObject[];
  for (const object of objects)
    await client.apply(apiResourceOf(object), forLocalProcess(object, webhookUrl), { fieldManager: 'interlock-dev' });

  const installed = new Set(objects.map(({ metadata }) => metadata.name));
  for (const resource of [...project.resources.values()].filter(({ plural, group }) =>
    installed.has(`${plural}.${group}`),
  )) {
    await waitFor(`the ${resource.kind} CRD`, () => client.list(resource), { signal });
  }
  const { name, namespace } = installation;
  const accounts = { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts', namespaced: true };
  const request = { metadata: { name, namespace }, spec: { expirationSeconds: TOKEN_SECONDS } };
  return (await client.create<{ status: { token: string } }>(accounts, request, { subresource: 'token' })).status.token;
}
