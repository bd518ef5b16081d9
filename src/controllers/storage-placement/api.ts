// The exports of `kube-interlock/storage-placement`. Anything added here is kept in every later release.
export { type Drain, type Move, type Plan, planDrain } from './planner.js';
export { type Placement, selectPool } from './selection.js';
export { type PoolVolumes, volumesOnPool } from './volumes.js';
