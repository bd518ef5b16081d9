// Names on which the manifests and the running process must agree.

export function certificateSecretOf(installation: string): string {
  return `${installation}-webhook-tls`;
}

/** A procedure's name in TypeScript. */
export function camelCase(name: string): string {
  return name.replace(/-+(\w)/g, (_, letter: string) => letter.toUpperCase());
}
