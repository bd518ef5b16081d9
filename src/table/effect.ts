// What one method of an Effects document compiles to.
import type { ValueType } from '../cel/valueType.js';
import type { OpenApiSchema } from '../openapi/OpenApiSchema.js';

export type Duration = { ms: number } | { setting: string };

export interface Effect {
  /** Such as `storage.attach`. */
  name: string;
  group: string;
  method: string;
  description: string;
  input: OpenApiSchema;
  output: OpenApiSchema | undefined;
  inputType: ValueType;
  outputType: ValueType;
  faults: ReadonlyMap<string, { description: string; retry: boolean }>;
  deadline: Duration;
  /** How long the outcome of an unanswered call can stay open. Undefined for an effect that changes nothing. */
  settle: Duration | undefined;
}
