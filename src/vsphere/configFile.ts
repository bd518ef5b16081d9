import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { decodeText } from 'kube-interlock';
import { type VSphereConfig, configOf } from './config.js';
import { UnusableError } from './errors.js';
import { parseGcfg } from './gcfg.js';
import { misspellings } from './misspellings.js';

/** The key of the driver's Secret on each kind of cluster. */
const VANILLA_KEY = 'csi-vsphere.conf';
const SUPERVISOR_KEY = 'vsphere-cloud-provider.conf';
const SUPERVISOR_CA_FILE = '/etc/vmware/wcp/tls/vmca.pem';

/** A faulty file has warnings too, as a misspelt key is often the cause. */
export type Reading = { file: string; warnings: string[] } & ({ config: VSphereConfig } | { error: string });

/** The file that the setting stands for: a missing `csi-vsphere.conf` gives way to a Supervisor's key beside it. */
export function findConfigFile(setting: string): string {
  const beside = join(dirname(setting), SUPERVISOR_KEY);
  return basename(setting) === VANILLA_KEY && !existsSync(setting) && existsSync(beside) ? beside : setting;
}

function textOf(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    const other = basename(file) === VANILLA_KEY && !existsSync(file) ? `, and no ${SUPERVISOR_KEY} is beside it` : '';
    throw new UnusableError(`cannot read the vSphere config: ${(error as Error).message}${other}`);
  }
  const content = decodeText(bytes);
  // A guess would send a wrong password, and lock the account.
  if (content === undefined) throw new UnusableError(`${file} is not UTF-8; save it as UTF-8`);
  return content;
}

export function readConfigFile(
  setting: string,
  env: NodeJS.ProcessEnv,
  supervisorCaFile: string = SUPERVISOR_CA_FILE,
): Reading {
  const file = findConfigFile(setting);
  let warnings: string[] = [];
  try {
    const sections = parseGcfg(file, textOf(file));
    warnings = misspellings(file, sections);
    const config = configOf(file, sections, env);
    // A Supervisor's driver trusts this file whatever ca-file says, so its Secret may name none or a wrong one.
    if ((config.supervisorID || basename(file) === SUPERVISOR_KEY) && existsSync(supervisorCaFile))
      config.vCenters = config.vCenters.map((vCenter) => ({ ...vCenter, caFile: supervisorCaFile }));
    return { file, warnings, config };
  } catch (error) {
    return { file, warnings, error: (error as Error).message };
  }
}
