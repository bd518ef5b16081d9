import { UnusableError } from './errors.js';
import type { Section } from './gcfg.js';

export interface VCenterConfig {
  host: string;
  port: number;
  user: string;
  password: string;
  /** Each is an ID, a name or an inventory path. None means every datacenter. */
  datacenters: readonly string[];
  insecure: boolean;
  /** One path, or several with colons between them. */
  caFile: string | undefined;
  /** Hex digits in upper case, with no colons. */
  thumbprint: string | undefined;
}

export interface VSphereConfig {
  /** The ID under which the driver lists this cluster's volumes. */
  clusterID: string | undefined;
  /** Every ID under which CNS may have them, with `clusterID` first. */
  knownClusterIDs: readonly string[];
  /** As the file has it, with no prefix. */
  supervisorID: string | undefined;
  clusterDistribution: string | undefined;
  vCenters: readonly VCenterConfig[];
}

const SUPERVISOR_PREFIX = 'vSphereSupervisorID-';
const OVERRIDES: Readonly<Record<string, string>> = {
  user: 'VSPHERE_USER',
  password: 'VSPHERE_PASSWORD',
  port: 'VSPHERE_PORT',
  datacenters: 'VSPHERE_DATACENTER',
  'insecure-flag': 'VSPHERE_INSECURE',
};

/** Reads the vSphere CSI driver's config file. `env` overrides its `[Global]` section, as it does for the driver. */
export function configOf(file: string, sections: readonly Section[], env: NodeJS.ProcessEnv): VSphereConfig {
  const global = sections.find(({ name }) => name === 'global');
  const globalValue = (key: string): string | undefined => env[OVERRIDES[key] ?? ''] || global?.values.get(key)?.text;
  const vCenters = sections
    .filter(({ name }) => name === 'virtualcenter')
    .map((section) => vCenterOf(file, section, globalValue));
  if (vCenters.length === 0) throw new UnusableError(`${file} has no [VirtualCenter "host"] section`);
  const supervisorID = globalValue('supervisor-id') || undefined;
  const knownClusterIDs = [
    supervisorID && SUPERVISOR_PREFIX + supervisorID,
    globalValue('cluster-id'),
    supervisorID,
  ].filter((id): id is string => Boolean(id));
  return {
    clusterID: knownClusterIDs[0],
    knownClusterIDs,
    supervisorID,
    clusterDistribution: globalValue('cluster-distribution') || undefined,
    vCenters,
  };
}

function vCenterOf(file: string, section: Section, globalValue: (key: string) => string | undefined): VCenterConfig {
  const fail = (key: string, why: string): never => {
    const line = section.values.get(key)?.line;
    throw new UnusableError(
      `${file}${line ? `:${line}` : ''}: ${key} of VirtualCenter "${section.label ?? ''}" ${why}`,
    );
  };
  const value = (key: string): string | undefined => section.values.get(key)?.text || globalValue(key) || undefined;
  const flag = (text: string = 'false'): boolean =>
    /^(true|yes|on|1)$/i.test(text) ||
    (/^(false|no|off|0)$/i.test(text) ? false : fail('insecure-flag', 'must be true or false'));
  const user = value('user') ?? fail('user', 'is missing');
  const port = value('port') ?? '443';
  const thumbprint = value('thumbprint')?.replaceAll(':', '').toUpperCase();
  if (!/^.+[@\\].+$/.test(user)) fail('user', 'must be name@domain or "DOMAIN\\\\name"');
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65535) fail('port', 'must be a port number');
  if (thumbprint && !/^([0-9A-F]{40}|[0-9A-F]{64})$/.test(thumbprint))
    fail('thumbprint', 'must be a SHA-1 or SHA-256 in hex');
  return {
    host: section.label || fail('the host', 'is missing'),
    port: Number(port),
    user,
    password: value('password') ?? fail('password', 'is missing'),
    datacenters: (value('datacenters') ?? '')
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean),
    insecure: [section.values.get('insecure-flag')?.text, globalValue('insecure-flag')]
      .map((text) => flag(text))
      .includes(true),
    caFile: value('ca-file'),
    thumbprint,
  };
}
