import type { Environment } from '@marcbachmann/cel-js';
import { DYN, type ValueType, listOf } from './valueType.js';

const SAMPLES: Readonly<Partial<Record<ValueType['kind'], string>>> = {
  null: 'null',
  bool: 'true',
  int: '0',
  double: '0.0',
  string: '""',
  bytes: 'b""',
  timestamp: 'timestamp("")',
  duration: 'duration("")',
  quantity: 'quantity("")',
  object: '{"": dyn(0)}',
  map: '{"": dyn(0)}',
};

const KINDS: Readonly<Record<string, ValueType>> = {
  bool: { kind: 'bool' },
  int: { kind: 'int' },
  double: { kind: 'double' },
  string: { kind: 'string' },
  bytes: { kind: 'bytes' },
  'google.protobuf.Timestamp': { kind: 'timestamp' },
  'google.protobuf.Duration': { kind: 'duration' },
  Quantity: { kind: 'quantity' },
  'list<string>': listOf({ kind: 'string' }),
};

/** Source text for some value of this type. */
export function sampleOf(type: ValueType): string {
  if (type.kind === 'list') return `[${sampleOf(type.of)}]`;
  if (type.kind === 'optional') return `optional.of(${sampleOf(type.of)})`;
  return SAMPLES[type.kind] ?? 'dyn(0)';
}

/**
 * The type of one operator or function applied to samples, or undefined if it has no such overload.
 * Asking the evaluator's own checker means that we keep no second list of CEL's overloads.
 */
export function overloadResult(cel: Environment, applied: string): ValueType | undefined {
  const { valid, type = '' } = cel.check(applied);
  return valid ? (KINDS[type] ?? DYN) : undefined;
}
