import type { Guard } from '../table/model.js';

export const ADMISSION_API = 'admissionregistration.k8s.io/v1';

export function policyNameOf(installationName: string, guard: Guard): string {
  return `${installationName}-${guard.name}`;
}

/** What a disabled binding names in place of its policy. The API server ignores a binding whose policy does not exist. */
export const NO_POLICY = 'none.interlock.dev';
