import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { DevCluster } from '../../src/dev/DevCluster.js';
import { waitFor } from '../../src/dev/waitFor.js';
import { WEBHOOK_CONFIGURATIONS } from '../../src/runtime/webhook/certificates.js';
import { PACKAGE_ROOT, loadProject } from '../../src/project/loadProject.js';
import { clusterControllersOf } from '../../src/table/agent.js';
import { Interceptor } from './Interceptor.js';
import { start } from './interlock.js';

export const NAMESPACES = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false };
export const EVENTS = { apiVersion: 'events.k8s.io/v1', kind: 'Event', plural: 'events', namespaced: true };
export const CRDS = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

/** Retries the assertions until they pass, and otherwise fails with the last one's message. */
export async function eventually(assertions: () => unknown, timeoutMs = 40_000) {
  await waitFor('the assertions to hold', async () => (await assertions(), true), { timeoutMs });
}

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), 'interlock-test-'));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}

/** What `interlock dev --no-run` starts, and a kubeconfig that leads the controller's account through an Interceptor. */
export async function startCluster(root = PACKAGE_ROOT, only?: string[], options = {}) {
  const scratch = scratchFolder();
  const project = loadProject(root);
  const controllers = [...clusterControllersOf(project).values()].filter(({ name }) => only?.includes(name) ?? true);
  // After a conflict the binder waits for its next round, which is 15 s by default.
  const controllerManagerFlags = ['--pvclaimbinder-sync-period=1s'];
  const dev = new DevCluster({
    root,
    project,
    controllers,
    dir: scratch.path,
    say: () => undefined,
    controllerManagerFlags,
    ...options,
  });
  try {
    await dev.start();
  } catch (error) {
    await dev.stop();
    throw error;
  }
  const flag = (prefix: string) => dev.info.run.find((word) => word.startsWith(prefix)).slice(prefix.length);
  const config = JSON.parse(readFileSync(flag('--kubeconfig='), 'utf8'));
  const [{ cluster }] = config.clusters;
  const tls = await issueCertificate();
  const ca = Buffer.from(cluster['certificate-authority-data'], 'base64').toString();
  const api = await new Interceptor({ port: Number(new URL(cluster.server).port), ca }, tls).start();
  Object.assign(cluster, {
    server: `https://127.0.0.1:${api.port}`,
    'certificate-authority-data': Buffer.from(tls.cert).toString('base64'),
  });
  const kubeconfig = join(scratch.path, 'intercepted.kubeconfig');
  writeFileSync(kubeconfig, JSON.stringify(config));
  return {
    dev,
    project,
    api,
    kubeconfig,
    flag,
    dir: scratch.path,
    client: dev.cluster.client,
    kind: (name: string) => project.resources.get(name),
    caBundle: async () => {
      const { webhooks } = await dev.cluster.client.get(WEBHOOK_CONFIGURATIONS, { name: 'interlock' });
      return Buffer.from(webhooks[0].clientConfig.caBundle ?? '', 'base64').toString();
    },
    kubectl: (...args: string[]) =>
      start([dev.info.kubectl, `--kubeconfig=${dev.info.kubeconfig}`, `--cache-dir=${scratch.path}/cache`, ...args])
        .ended,
    logs: () => readFileSync(dev.controllerLog, 'utf8'),
    stop: async () => {
      api.reset();
      await dev.stop();
      api.stop();
      scratch.remove();
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
