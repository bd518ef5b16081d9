// Names on which the manifests and the running process must agree.

export function certificateSecretOf(installation: string): string {
  return `${installation}-webhook-tls`;
}
