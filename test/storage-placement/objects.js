// Pools, claims and volumes as plain objects, for the tests and the benchmarks. A size is a quantity.
export const POOL = 'failure-domain.beta.vmware.com/storagepool';
export const TARGET = 'cns.vmware.com/migrate-to-storagepool';
export const REQUIRED = 'placement.beta.vmware.com/storagepool_antiAffinityRequired';
export const PREFERRED = 'placement.beta.vmware.com/storagepool_antiAffinityPreferred';
export const LEDGER = 'interlock.dev/reservations';
export const DRIVER = 'csi.vsphere.vmware.com';

export function pool(
  name,
  allocatableSpace,
  { hosts = ['host'], classes = ['direct'], type = 'vsanD', parameters, error } = {},
) {
  return {
    apiVersion: 'cns.vmware.com/v1alpha1',
    kind: 'StoragePool',
    metadata: { name, labels: type ? { 'cns.vmware.com/StoragePoolType': type } : {} },
    spec: { driver: DRIVER, parameters: { datastoreUrl: `ds:///vmfs/volumes/${name}/`, ...parameters } },
    status: { accessibleNodes: hosts, compatibleStorageClasses: classes, capacity: { allocatableSpace }, error },
  };
}

export function storageClass(name, { hint = 'cns.vmware.com/vsanD', mode = 'WaitForFirstConsumer' } = {}) {
  const annotations = hint ? { 'cns.vmware.com/StoragePoolTypeHint': hint } : {};
  return { metadata: { name, annotations }, provisioner: DRIVER, volumeBindingMode: mode };
}

export function claim(
  name,
  size,
  annotations = {},
  { namespace = 'app', className = 'direct', labels, volumeName } = {},
) {
  return {
    metadata: { namespace, name, uid: `${namespace}-${name}`, annotations, labels },
    spec: {
      storageClassName: className,
      volumeName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: String(size) } },
    },
    status: { phase: volumeName ? 'Bound' : 'Pending' },
  };
}

export function volume(name, size, { metadata, spec }, volumeHandle = name) {
  return {
    metadata: { name },
    spec: {
      capacity: { storage: String(size) },
      accessModes: ['ReadWriteOnce'],
      storageClassName: spec.storageClassName,
      claimRef: { namespace: metadata.namespace, name: metadata.name },
      csi: { driver: DRIVER, volumeHandle },
    },
  };
}

/** A drain of the pool `old`. Each volume is a size, or `{ size, notes, ...options of its claim }`. */
export function drainOf(sizes, pools, others = []) {
  const wanted = sizes.map((one) => (typeof one === 'object' ? one : { size: one }));
  const claims = wanted.map(({ size, notes, name, ...options }, at) =>
    claim(name ?? `c${at}`, size, { [POOL]: 'old', ...notes }, { volumeName: `v${at}`, ...options }),
  );
  const source = pool('old', 1000);
  const volumes = claims.map((owner, at) => volume(`v${at}`, wanted[at].size, owner));
  return { source, pools: [source, ...pools], claims: [...claims, ...others], volumes };
}
