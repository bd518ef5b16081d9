// What the declarations compile to. The engine, the runtime and the generators all work from these.
import type { CelExpression, Expression } from '../cel/expression.js';
import type { ResourceDeclaration } from './format/documents.js';
import type { OpenApiSchema } from './format/schema.js';
import type { Instruction } from './instruction.js';
import type { ApiResource } from '../object/ApiResource.js';
import type { Functions } from '../cel/declaredFunctions.js';
import type { Position } from '../source/problem.js';
import type { Source } from '../source/Source.js';
import type { Verification } from './verification.js';
import type { ObjectType, ValueType } from '../cel/valueType.js';

export interface Project {
  resources: ReadonlyMap<string, Resource>;
  controllers: ReadonlyMap<string, Controller>;
}

export interface Resource extends ApiResource {
  description: string | undefined;
  /** The controller in whose folder it is declared, unless it is shared. */
  declaredBy: string | undefined;
  group: string;
  version: string;
  shortNames: readonly string[];
  /** The only namespace in which its objects count. */
  namespace: string | undefined;
  /** Someone else installs it; the schema has only the fields that we use. */
  external: boolean;
  /** A cluster may lack it, and then it reads as empty. */
  optional: boolean;
  statusSubresource: boolean;
  schema: OpenApiSchema;
  type: ObjectType;
  /** Undefined for a kind of Kubernetes' own that the project does not declare. */
  declaration: (ResourceDeclaration & { source: Source }) | undefined;
}

export type SettingValue = string | number | boolean;
/** A controller's settings by name. Durations are in milliseconds. */
export type Settings = Readonly<Record<string, SettingValue>>;

export interface Setting {
  description: string;
  type: 'string' | 'integer' | 'boolean' | 'duration';
  enum?: readonly string[] | undefined;
  default: SettingValue;
  env?: string | undefined;
}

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

export interface DeclaredFunction {
  description: string | undefined;
  parameters: Readonly<Record<string, OpenApiSchema>>;
  returns: OpenApiSchema;
}

/** Permissions that an administrator can grant to a controller's users. */
export interface UserRole {
  name: string;
  description: string;
  allows: readonly { resource: Resource; verbs: readonly string[] }[];
}

/** What makes a controller run on hosts, and not in the Deployment. */
export interface Agent {
  /** The controller with which it is installed. */
  of: string;
  /** The name of its ClusterRole, and the group that is bound to it. */
  role: string;
  group: string;
  /** Variables that differ from host to host. Verification uses the examples. */
  identity: Readonly<Record<string, { description: string; example: string }>>;
  /** By kind: what its cache is narrowed to. */
  sees: ReadonlyMap<string, { name: Expression | undefined; labels: Expression | undefined }>;
}

export interface Controller {
  name: string;
  description: string | undefined;
  agent: Agent | undefined;
  constants: Readonly<Record<string, SettingValue>>;
  settings: ReadonlyMap<string, Setting>;
  functions: ReadonlyMap<string, DeclaredFunction>;
  mounts: readonly { secret: string; path: string; optional: boolean }[];
  /** It serves kube-scheduler's filter calls, at the `host:port` in this setting. */
  schedulerExtender: { addressSetting: string } | undefined;
  roles: readonly UserRole[];
  /** What it must hold only because the Roles that it makes grant it. */
  delegates: UserRole['allows'];
  effects: ReadonlyMap<string, Effect>;
  gates: ReadonlyMap<string, Gate>;
  tables: readonly Table[];
  guards: readonly Guard[];
  sweeps: readonly Sweep[];
  procedures: readonly Procedure[];
  verification: Verification | undefined;
}

export interface Read {
  /** Only the object's coming and going can change a decision. */
  presenceOnly?: boolean;
  position: Position;
  resource: Resource;
  /** With a name the value is one object or null. Without, it is a list. */
  name?: Expression | undefined;
  /** A list of names, or without `namespace` of keys such as `namespace/name`. */
  names?: Expression | undefined;
  namespace: Expression | undefined;
  /** With no value, any will do. */
  by: { path: string; value: Expression | undefined } | undefined;
  selector?: Expression | undefined;
  where?: CelExpression | undefined;
  live: boolean;
  watch: boolean;
  /** The setting that lists the only namespaces in which it may look. */
  within?: string | undefined;
  /** With this a failed read finds nothing, and the variable says why. */
  errorAs?: string | undefined;
}

/** The names that expressions can use, apart from those that steps bind. */
export interface Bindings {
  constants: Controller['constants'];
  /** The code of the declared functions. Only the copies that `withFunctions` makes have it. */
  functions?: Functions | undefined;
  reads: ReadonlyMap<string, Read>;
  derived: ReadonlyMap<string, CelExpression>;
  /** The type of each value that a pass holds. */
  types: ReadonlyMap<string, ValueType>;
}

export type FactValue = string | boolean;

export type FactSource =
  | { form: 'expression'; value: CelExpression }
  | { form: 'gate'; gate: string }
  | { form: 'after'; deadline: Expression }
  | { form: 'probe'; effect: Effect; input: Expression; value: CelExpression | undefined }
  /** `as` is the variable that gets the server's words for a refusal. */
  | { form: 'dryRun'; resource: Resource; manifest: Expression; as: string | undefined };

export type Fact = FactSource & {
  name: string;
  position: Position;
  values: readonly FactValue[];
  reads: readonly string[];
};

export interface Condition {
  fact: Fact;
  values: readonly FactValue[];
}

export type RowAction =
  | { type: 'idle' }
  | { type: 'impossible'; reason: string }
  | { type: 'do'; start: number }
  | { type: 'allow' }
  | { type: 'deny'; message: Expression };

export interface Row {
  name: string;
  description: string | undefined;
  position: Position;
  /** With those of its groups. Probes come last, so that they are asked only when all else matches. */
  when: readonly Condition[];
  action: RowAction;
  waitsFor: string | undefined;
  recheck: Duration | undefined;
  /** It wins only if it still does when these reads are live. */
  fresh?: readonly string[];
}

/** Rows over facts: the part that tables, guards and sweeps have in common. */
export interface Decision extends Bindings {
  name: string;
  controller: string;
  description: string | undefined;
  position: Position;
  resource: Resource;
  facts: readonly Fact[];
  rows: readonly Row[];
  code: readonly Instruction[];
  /** Where in `code` the steps for a fault that no step handles begin. */
  onFault: number | undefined;
}

export interface Table extends Decision {
  kind: 'TransitionTable';
  /** Whether an earlier process may have left a call open for this object. Undefined means always. */
  unsettled: Expression | undefined;
}

export interface Guard extends Decision {
  kind: 'Guard';
  operations: readonly ('CREATE' | 'UPDATE' | 'DELETE')[];
  match: CelExpression | undefined;
  /** The rows run once for each object that `read` finds, as `variable`. Among the reads it is called `list`. */
  each: { variable: string; list: string; read: Read } | undefined;
  onError: 'allow' | 'deny';
  failurePolicy: 'Fail' | 'Ignore';
}

export interface Sweep extends Decision {
  kind: 'Sweep';
  /** Undefined for a sweep that runs only at start. */
  every: Duration | undefined;
  list: Bindings & { effect: Effect; input: Expression };
  key: Expression;
}

/** Rows that answer a call, from a server of the controller's or from the command line. */
export interface Procedure extends Omit<Decision, 'resource'> {
  kind: 'Procedure';
  input: OpenApiSchema;
  inputType: ValueType;
  output: OpenApiSchema;
  /** Within a process, one pass at a time. */
  serial: boolean;
  command: { name: string; arguments: readonly string[]; prints: Expression } | undefined;
}

export type Program = Table | Guard | Sweep | Procedure;

/** What the engine can run: a program, or the one row of a move that verification makes. */
export type Runnable = Program | (Omit<Decision, 'resource'> & { kind: 'Move' });

export interface Gate extends Bindings {
  name: string;
  description: string | undefined;
  position: Position;
  enabled: Expression;
}

export function programsOf(controller: Controller): Program[] {
  return [...controller.tables, ...controller.guards, ...controller.sweeps, ...controller.procedures];
}

export function isProbe(fact: Fact): boolean {
  return fact.form === 'probe' || fact.form === 'dryRun';
}

/** Whether some table or sweep for this kind makes a call that can land late. */
export function callsEffects(controller: Controller, kind: string): boolean {
  return [...controller.tables, ...controller.sweeps].some(
    ({ resource, code }) => resource.kind === kind && code.some((step) => step.op === 'call' && step.effect.settle),
  );
}
