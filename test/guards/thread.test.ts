// The controller runs in this test's own thread, which a synchronous kubectl then holds still, as a busy pass would.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tls from 'node:tls';
import { run } from '../../src/api/runtime.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { AdmissionThread } from '../../src/runtime/webhook/thread/AdmissionThread.js';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';

const ROOT = join(PACKAGE_ROOT, 'test/fixtures/quiet-hours');
const { DEFAULT_MIN_VERSION } = tls;
const stop = new AbortController();
let cluster: Cluster;
let running: Promise<void>;

const start = (...more: string[]) =>
  run({ project: ROOT, signal: stop.signal, flags: [...cluster.dev.info.run.slice(3), '--log-level=silent', ...more] });
const tryCreate = (...what: string[]) => ['create', ...what, '--dry-run=server', '-o=jsonpath={.metadata.labels}'];

function whileBlocked(args: string[]) {
  const { kubectl, kubeconfig } = cluster.dev.info;
  const flags = [`--kubeconfig=${kubeconfig}`, `--cache-dir=${cluster.dir}/cache`];
  const { stdout, stderr } = spawnSync(kubectl, [...flags, ...args], { encoding: 'utf8' });
  return stdout + stderr;
}

const quotaIs = (name: string, answer: string) =>
  eventually(() => expect(whileBlocked(tryCreate('quota', name))).toContain(answer));

beforeAll(async () => {
  cluster = await startCluster(ROOT);
  // As --tls-min-v1.3 would.
  tls.DEFAULT_MIN_VERSION = 'TLSv1.3';
  running = start();
  await eventually(async () => expect((await fetch(`${cluster.dev.info.health}/readyz`)).status).toBe(200));
});
afterAll(async () => {
  tls.DEFAULT_MIN_VERSION = DEFAULT_MIN_VERSION;
  stop.abort();
  await running;
  await cluster.stop();
});

test('guards and mutations answer while the main thread is blocked, and follow what they read', async () => {
  await cluster.kubectl('create', 'configmap', 'freeze-a', '--from-literal=why=for now');
  await quotaIs('a', '{"stamped":"yes"}');
  await cluster.kubectl('create', 'configmap', 'quiet-hours');
  await quotaIs('a', 'denied the request: frozen for now');
  await cluster.kubectl('patch', 'configmap', 'freeze-a', '-p={"data":{"why":"for good"}}');
  await quotaIs('a', 'denied the request: frozen for good');
  await cluster.kubectl('delete', 'configmap', 'freeze-a');
  await quotaIs('a', '{"stamped":"yes"}');

  await eventually(async () => {
    const metrics = await (await fetch(`http://${cluster.flag('--metrics-bind-address=')}/metrics`)).text();
    expect(metrics).toMatch(/webhook_requests_total\{webhook="\/mutate",code="200"\} [1-9]/);
    expect(metrics).toMatch(/webhook_latency_seconds_count\{webhook="\/validate"\} [1-9]/);
  });
});

test('a guard that reads live is answered by the main thread', async () => {
  await cluster.kubectl('create', 'configmap', 'freeze-b');
  const { stderr } = await cluster.kubectl(...tryCreate('secret', 'generic', 'b'));
  expect(stderr).toContain('denied the request: frozen as of now');
});

test('a port that is taken ends the run with its cause', async () => {
  await expect(start('--health-probe-bind-address=0', '--metrics-bind-address=0')).rejects.toThrow(
    /^cannot serve admission: listen EADDRINUSE/,
  );
});

test("the webhooks keep to the process's limits on TLS", async () => {
  const [host, port] = cluster.flag('--webhook-bind-address=').split(':');
  const socket = tls.connect({
    host,
    port: Number(port),
    minVersion: 'TLSv1.2',
    maxVersion: 'TLSv1.2',
    ca: await cluster.caBundle(),
  });
  await expect(once(socket, 'secureConnect').finally(() => socket.destroy())).rejects.toThrow('protocol version');
});

test('a thread that dies says why, and fails whoever waits for it', async () => {
  const script = join(cluster.dir, 'dies.js');
  writeFileSync(script, 'throw new Error("out of order");');
  const thread = new AdmissionThread(script, {});
  await expect(thread.serve({}, { converted: [] })).rejects.toThrow(/^the admission thread failed: .*out of order/);
  expect(thread.failed.reason.message).toContain('out of order');
});
