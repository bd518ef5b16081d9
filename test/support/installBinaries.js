import { resolve } from 'node:path';
import { findBinaries } from '../../dist/lib/src/dev/binaries/findBinaries.js';

/** Once, and outside any test's time limit. */
export default async function installBinaries() {
  const options = { spareCache: resolve('.interlock/cache'), env: process.env, say: console.error };
  process.env.INTERLOCK_BINARIES = await findBinaries(options);
}
