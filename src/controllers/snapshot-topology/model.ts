import type { SnapshotTopologyModel } from '../../../generated/controllers/snapshot-topology.js';
import { functions } from './functions.js';

const model: SnapshotTopologyModel = { functions };

export default model;
