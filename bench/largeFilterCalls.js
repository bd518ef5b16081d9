// What large filter calls cost the controller: its peak memory, which Linux reports, and its slowest answer to /healthz.
import { once } from 'node:events';
import { readFileSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const list = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join();
const digest = (at) => String(at).padStart(64, 'a');

/** Most of a real Node is its list of images and its managed fields. */
function nodeOf(at, images) {
  const fieldsV1 = Object.fromEntries(Array.from({ length: 40 }, (_, field) => [`f:field-${field}`, { '.': {} }]));
  return JSON.stringify({
    metadata: { name: `node-${at}`, labels: { zone: `zone-${at % 10}` }, managedFields: [{ fieldsV1 }] },
    status: {
      images: Array.from({ length: images }, (_, image) => ({
        names: [`registry.example.com/team/app@sha256:${digest(at + image)}`, `registry.example.com/team/app:${image}`],
        sizeBytes: 123_456_789,
      })),
    },
  });
}

/** For each case: the body, how many calls are sent at once, and how many times. */
function casesOf(pod, nodes) {
  const whole = (items, Pod = pod) => `{"Pod":${JSON.stringify(Pod)},"Nodes":{"items":[${items}]}}`;
  const named = (names, Pod = pod) => `{"Pod":${JSON.stringify(Pod)},"NodeNames":[${names}]}`;
  const odd = (count, value) => whole(list(count, (at) => `{"metadata":{"name":"node-${at}"},"odd":${value}}`));
  const plain = { metadata: pod.metadata };
  const largest = (Pod) =>
    whole(
      list(nodes, (at) => nodeOf(at, 277)),
      Pod,
    );
  const volumes = Array.from({ length: 1000 }, (_, at) => ({ name: `v${at}`, ephemeral: {} }));
  return {
    'nodes with 50 images': [() => whole(list(nodes, (at) => nodeOf(at, 50)))],
    'the largest nodes': [largest],
    'the largest nodes, which all pass, 3 times': [() => largest(plain), 1, 3],
    'the largest nodes, 4 at once': [largest, 4],
    '100,000 small nodes': [() => odd(100_000, `"${'x'.repeat(2400)}"`)],
    '100,000 names, 40 at once': [
      () =>
        named(
          list(100_000, (at) => `"${digest(at)}"`),
          plain,
        ),
      40,
    ],
    'nodes of 200,000 keys': [() => odd(90, `{${list(200_000, (at) => `"key-${at}":0`)}}`)],
    'nodes nested 200,000 deep': [() => odd(600, '['.repeat(200_000) + ']'.repeat(200_000))],
    'pods of 1,000 claims, 10 at once': [() => named('"node-1"', { ...plain, spec: { volumes } }), 10],
    '10 million names': [
      () =>
        named(
          list(10_000_000, (at) => `"node-${at}"`),
          plain,
        ),
    ],
    'one huge node': [() => odd(1, `[${'{},'.repeat(20_000_000)}{}]`)],
    'one huge pod': [() => named('"node-1"', { ...plain, odd: 'x'.repeat(240e6) })],
  };
}

function megabytesOf(pid, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Math.round((new RegExp(`${field}:\\s*(\\d+)`).exec(status)[1] * 1024) / 1e6);
}

/** Our child that serves the extender. */
function controllerPid() {
  return readdirSync('/proc/self/task')
    .flatMap((task) => readFileSync(`/proc/self/task/${task}/children`, 'utf8').match(/\d+/g) ?? [])
    .find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('--health-probe-bind-address='));
}

async function statusOf(url, body) {
  const options = { method: body ? 'POST' : 'GET', agent: false, headers: { connection: 'keep-alive' } };
  const outgoing = request(url, options).on('error', () => undefined);
  try {
    const [reply] = await once(outgoing.end(body), 'response');
    await once(reply.resume(), 'end');
    return reply.statusCode;
  } catch (error) {
    return error.code;
  } finally {
    outgoing.destroy();
  }
}

export async function measureLargeCalls(cluster, pod, nodes) {
  for (const [what, [make, atOnce = 1, rounds = 1]] of Object.entries(casesOf(pod, nodes))) {
    const body = Buffer.from(make());
    // A new process, as the peak is that of its whole life.
    await cluster.stopController('SIGKILL');
    const controller = await cluster.startController([], () => undefined);
    const pid = controllerPid();
    const before = megabytesOf(pid, 'VmRSS');
    let [stall, peak, ended, done] = [0, before, false, false];
    void controller.exited.then(() => (ended = true));
    const probing = (async () => {
      while (!done && !ended) {
        const began = performance.now();
        const alive = (await statusOf(`${cluster.info.health}/healthz`)) === 200;
        stall = Math.max(stall, performance.now() - began);
        if (alive) peak = megabytesOf(pid, 'VmHWM');
        await sleep(10);
      }
    })();
    const [began, statuses] = [performance.now(), []];
    for (let round = 0; round < rounds; round += 1)
      statuses.push(
        ...(await Promise.all(Array.from({ length: atOnce }, () => statusOf(cluster.info.extender, body)))),
      );
    const seconds = (performance.now() - began) / 1000 / rounds;
    await sleep(200);
    done = true;
    await probing;
    const answers = [...new Set(statuses)].map((it) => `${statuses.filter((one) => one === it).length} × ${it}`);
    console.log(
      `${what} (${Math.round(body.length / 1e6)} MB): ${answers.join(', ')} in ${seconds.toFixed(1)} s, ` +
        `${ended ? 'the controller died' : `from ${before} MB to ${peak} MB`}, /healthz within ${Math.round(stall)} ms`,
    );
  }
}
