import { type Reference, type Xml, element, field, reference } from './xml.js';

const MAX_NAME_BYTES = 80;

export interface Entity {
  name: string;
  labels?: Record<string, string> | undefined;
}

export type Backing =
  | { form: 'new'; datastore: Reference; capacityInMb: number }
  /** A first-class disk, which keeps its ID. */
  | { form: 'fcd'; volumeID: string }
  /** A plain VMDK, and the ID that it should get. */
  | { form: 'vmdk'; volumeID: string; url: string };

export interface VolumeSpec {
  backing: Backing;
  cluster: { id: string; flavor: string; distribution?: string | undefined };
  storagePolicyID?: string | undefined;
  /** An entity with an empty name is left out. */
  pv: Entity;
  claim: Entity & { namespace: string };
}

export function volumeId(name: string, id: string): Xml {
  return element(name, field('id', id));
}

/** The `createSpecs` of CnsCreateVolume. The server insists on this order of elements. */
export function createSpec({ backing, cluster, storagePolicyID, pv, claim }: VolumeSpec, user: string): Xml {
  const containerCluster = (name: string): Xml =>
    element(name, [
      ...[field('clusterType', 'KUBERNETES'), field('clusterId', cluster.id), field('vSphereUser', user)],
      ...[field('clusterFlavor', cluster.flavor), field('clusterDistribution', cluster.distribution)],
    ]);
  const entity = ({ name, labels = {} }: Entity, type: string, more: (Xml | undefined)[]): Xml | undefined => {
    const pairs = Object.entries(labels).map(([key, value]) =>
      element('labels', [field('key', key), field('value', value)]),
    );
    const content = [field('entityName', name), pairs, field('clusterId', cluster.id), field('entityType', type), more];
    return name ? element('entityMetadata', content, 'CnsKubernetesEntityMetadata') : undefined;
  };
  const referred = element('referredEntity', [
    field('entityType', 'PERSISTENT_VOLUME'),
    field('entityName', pv.name),
    field('clusterId', cluster.id),
  ]);
  const details =
    backing.form === 'new'
      ? field('capacityInMb', backing.capacityInMb)
      : backing.form === 'fcd'
        ? field('backingDiskId', backing.volumeID)
        : field('backingDiskUrlPath', backing.url);
  return element('createSpecs', [
    field('name', (pv.name || ('volumeID' in backing ? backing.volumeID : 'volume')).slice(0, MAX_NAME_BYTES)),
    field('volumeType', 'BLOCK'),
    backing.form === 'vmdk' ? volumeId('volumeId', backing.volumeID) : undefined,
    backing.form === 'new' ? reference('datastores', backing.datastore) : undefined,
    element('metadata', [
      containerCluster('containerCluster'),
      entity(claim, 'PERSISTENT_VOLUME_CLAIM', [field('namespace', claim.namespace), pv.name ? referred : undefined]),
      entity(pv, 'PERSISTENT_VOLUME', []),
      containerCluster('containerClusterArray'),
    ]),
    element('backingObjectDetails', details, 'CnsBlockBackingDetails'),
    storagePolicyID
      ? element('profile', field('profileId', storagePolicyID), 'VirtualMachineDefinedProfileSpec')
      : undefined,
  ]);
}
