/** A method of a controller's code or of its model, bound to its owner. */
export function boundMember(owner: object | undefined, member: string, ifMissing: string): unknown {
  const found: unknown = owner && Reflect.get(owner, member);
  if (typeof found !== 'function') throw new Error(ifMissing);
  return found.bind(owner);
}
