import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { credentials, loadPackageDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';

const PROTO = fileURLToPath(new URL('../../schema/storage-placement/proto/k8scloudoperator.proto', import.meta.url));
const { k8scloudoperator } = loadPackageDefinition(loadSync(PROTO, { keepCase: true, defaults: true }));

export function connect(address) {
  const options = {
    'grpc.enable_http_proxy': 0,
    'grpc.max_reconnect_backoff_ms': 100,
    'grpc.initial_reconnect_backoff_ms': 100,
  };
  const stub = new k8scloudoperator.K8sCloudOperator(address, credentials.createInsecure(), options);
  const call = async (method, request) => {
    await promisify(stub.waitForReady.bind(stub))(Date.now() + 30_000);
    return promisify(stub[method].bind(stub))(request);
  };
  const place = async (namespace, name, hosts) => {
    const preferred = hosts?.map((host) => ({ segments: { 'kubernetes.io/hostname': host } }));
    const request = { namespace, name, accessibility_requirements: hosts && { preferred } };
    return (await call('PlacePersistenceVolumeClaim', request)).placeSuccess;
  };
  return { stub, call, place };
}
