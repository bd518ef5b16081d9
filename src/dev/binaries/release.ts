import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';

export const KUBERNETES_VERSION = '1.34.3';
export const KUBERNETES_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'] as const;
export const PROGRAMS = ['etcd', ...KUBERNETES_PROGRAMS] as const;

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function missingIn(folder: string): string[] {
  return PROGRAMS.filter((program) => !isExecutable(join(folder, program)));
}
