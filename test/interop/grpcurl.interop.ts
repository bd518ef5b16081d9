import { expect, test } from '@jest/globals';
import { connect } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { VM, useRig } from '../storage-placement/Site.js';
import { start } from '../support/interlock.js';

const rig = useRig();
const SERVICE = 'k8scloudoperator.K8sCloudOperator';
const grpcurl = (what: string, ...flags: string[]) =>
  start(['grpcurl', '-plaintext', ...flags, rig.cluster.dev.info.grpc, what]).ended;

async function call(method: string, request: object) {
  const { stdout, stderr } = await grpcurl(method, '-d', JSON.stringify(request));
  return stdout ? JSON.parse(stdout) : stderr;
}

async function prepared() {
  const site = await rig.site();
  await site.pool('a', '9Gi');
  await site.pool('b', '5Gi');
  await site.claim('data', '1Gi');
  await site.create('Node', { metadata: { name: site.id, annotations: { moid: 'host-7' } } });
  const bind = async () => {
    const { metadata, spec } = await site.bind('data');
    await site.pod('app', 'data', { [VM]: 'vm-1' });
    return { volume: metadata.name, volumeID: spec.csi.volumeHandle };
  };
  return { site, bind };
}

test('grpcurl finds the service by reflection, sees it healthy, and calls all four methods', async () => {
  expect((await grpcurl('list')).stdout).toContain(SERVICE);
  expect(await call('grpc.health.v1.Health/Check', { service: SERVICE })).toEqual({ status: 'SERVING' });
  const { site, bind } = await prepared();
  const preferred = [{ segments: { 'kubernetes.io/hostname': site.id } }];
  const placement = { namespace: site.id, name: 'data', accessibility_requirements: { preferred } };
  expect(await call(`${SERVICE}/PlacePersistenceVolumeClaim`, placement)).toEqual({ placeSuccess: true });
  const { volume, volumeID } = await bind();
  expect(await call(`${SERVICE}/GetPodVMUUIDAnnotation`, { volumeID, nodeName: site.id })).toEqual({
    vmuuidAnnotation: 'vm-1',
  });
  expect(await call(`${SERVICE}/GetHostAnnotation`, { hostName: site.id, annotationKey: 'moid' })).toEqual({
    annotationValue: 'host-7',
  });
  expect(await call(`${SERVICE}/GetHostAnnotation`, { hostName: site.id, annotationKey: 'other' })).toContain(
    'Code: NotFound',
  );
  expect(Object.values(await call(`${SERVICE}/GetStorageVMotionPlan`, { storage_pool_name: site.named('a') }))).toEqual(
    [{ [volume]: site.named('b') }],
  );
});

// Reflection would agree with any mistake in our .proto, so these are written from the driver's field numbers.
test('the bytes on the wire are those of the driver', async () => {
  const field = (number: number, ...parts: (string | Buffer)[]) => {
    const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, content.length]), content]);
  };
  const session = connect(`http://${rig.cluster.dev.info.grpc}`);
  const send = async (method: string, ...fields: Buffer[]) => {
    const message = Buffer.concat(fields);
    const stream = session.request({
      ':method': 'POST',
      ':path': `/${SERVICE}/${method}`,
      'content-type': 'application/grpc',
      te: 'trailers',
    });
    return (await buffer(stream.end(Buffer.concat([Buffer.from([0, 0, 0, 0, message.length]), message])))).subarray(5);
  };
  const { site, bind } = await prepared();
  const preferred = field(2, field(1, field(1, 'kubernetes.io/hostname'), field(2, site.id)));
  expect([
    ...(await send('PlacePersistenceVolumeClaim', field(1, 'data'), field(2, site.id), field(3, preferred))),
  ]).toEqual([8, 1]);
  const { volume, volumeID } = await bind();
  expect(await send('GetPodVMUUIDAnnotation', field(1, volumeID), field(2, site.id))).toEqual(field(1, 'vm-1'));
  expect(await send('GetHostAnnotation', field(1, site.id), field(2, 'moid'))).toEqual(field(2, 'host-7'));
  expect(await send('GetStorageVMotionPlan', field(1, site.named('a')), field(2, 'any'))).toEqual(
    field(1, field(1, volume), field(2, site.named('b'))),
  );
  session.close();
});
