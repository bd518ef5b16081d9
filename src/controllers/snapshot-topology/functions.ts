import { createHash } from 'node:crypto';
import type { SnapshotTopologyFunctions } from '../../../generated/controllers/snapshot-topology.js';
import { overlap, termsOf } from './terms.js';

export const functions: SnapshotTopologyFunctions = {
  termsOf,
  overlap,
  toJson: (terms) => JSON.stringify(terms),
  digest: (text) => createHash('sha256').update(text).digest('hex').slice(0, 12),
};
