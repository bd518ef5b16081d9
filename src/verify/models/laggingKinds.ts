import type { Bindings, Controller, Runnable } from '../../table/model.js';
import type { Scenario } from '../../table/verification.js';

/** The kinds that a scenario reads from a cache. Remembering the past of any other only adds states. */
export interface LaggingKinds {
  /** By tables and sweeps. */
  leader: ReadonlySet<string>;
  /** By guards and procedures, which every replica serves. */
  followers: ReadonlySet<string>;
}

function kindsCachedFor({ reads, code = [] }: Bindings & Partial<Pick<Runnable, 'code'>>): string[] {
  return [
    ...[...reads.values()].flatMap(({ live, resource }) => (live ? [] : [resource.kind])),
    ...code.flatMap((step) => (step.op === 'apply' && step.owner ? [step.resource.kind] : [])),
  ];
}

function kindsWrittenBy({ code, facts }: Runnable): string[] {
  return [
    ...code.flatMap((step) => ('target' in step ? step.target.resource : 'resource' in step ? step.resource : [])),
    ...facts.flatMap((fact) => (fact.form === 'dryRun' ? fact.resource : [])),
  ].map(({ kind }) => kind);
}

export function laggingKindsOf({ tables, sweeps, guards }: Controller, { moves }: Scenario): LaggingKinds {
  const procedures = moves.flatMap(({ asks }) => asks?.procedure ?? []);
  const writers = [...tables, ...sweeps, ...procedures, ...moves.flatMap(({ steps }) => steps ?? [])];
  const written = new Set(writers.flatMap(kindsWrittenBy));
  return {
    leader: new Set([
      ...tables.map(({ resource }) => resource.kind),
      ...[...tables, ...sweeps, ...sweeps.map(({ list }) => list)].flatMap(kindsCachedFor),
    ]),
    followers: new Set(
      [...procedures, ...guards.filter(({ resource }) => written.has(resource.kind))].flatMap(kindsCachedFor),
    ),
  };
}
