import type { StartSnapshotTopology } from '../../../generated/controllers/snapshot-topology.js';
import { serve } from './extender.js';
import { functions } from './functions.js';

const start: StartSnapshotTopology = ({ settings, log }) => ({
  functions,
  serve: (procedures) => serve(procedures, settings.address, log),
});

export default start;
