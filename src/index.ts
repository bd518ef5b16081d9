// What a controller's code may import. Anything added here is kept in every later release.
export { EffectFault } from './engine/EffectFault.js';
export { type Client, connect } from './kube/connect.js';
export type {
  Diagnosis,
  EffectContext,
  Identified,
  Procedure,
  Registry,
  Server,
  StartContext,
  ControllerHooks,
} from './runtime/implementation.js';
export type { Logger } from './runtime/log.js';
export { parseQuantity } from './table/cel/quantity.js';
export { decodeText } from './table/decodeText.js';
export type { ObjectMeta } from './table/json.js';
export type { Modelled } from './verify/Model.js';
