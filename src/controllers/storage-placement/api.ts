// The exports of `kube-interlock/storage-placement`. Anything added here is kept in every later release.
// They remember what they read from an object, so pass a copy of one that has changed.
export { type Drain, type Move, type Plan, planDrain } from './planner.js';
export { type Placement, selectPool } from './selection.js';
export { type PoolVolumes, volumesOnPool } from './volumes.js';
