// The flags that several commands share. Those of `run` are in api/flags/, because `kube-interlock/runtime` takes them too.
import { Option } from 'commander';
import { INSTALLATION_FILE } from '../synth/loadInstallation.js';

export type Format = 'text' | 'json';

export function formatOption(): Option {
  return new Option('--format <format>', 'json is for tools').choices(['text', 'json']).default('text');
}

export function overlayOption(): Option {
  return new Option(
    '--overlay <dir>',
    'try a variant: each file here stands in for the one at the same path under schema/',
  );
}

export function configOption(): Option {
  return new Option('--config <file>', `the installation (default: the project's ${INSTALLATION_FILE})`).env(
    'INTERLOCK_CONFIG',
  );
}
