/** Asks each place in order, and skips one that fails. If nothing is found, a failure is thrown: it may hide a match. */
export async function firstFound<TPlace, T>(
  places: readonly TPlace[],
  find: (place: TPlace) => Promise<T | undefined>,
): Promise<T | undefined> {
  const failures: unknown[] = [];
  for (const place of places) {
    const found = await find(place).catch((error: unknown) => void failures.push(error));
    if (found) return found;
  }
  if (failures.length > 0) throw failures[0];
  return undefined;
}
