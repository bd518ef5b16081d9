import type { Json } from '../object/json.js';
import type { Guard } from '../table/model.js';
import type { Outcome, Pass, Request } from './pass.js';
import { nextRead } from './reading.js';

type EachGuard = Guard & { each: NonNullable<Guard['each']> };

export function judgesEach(program: { kind: string }): program is EachGuard {
  return program.kind === 'Guard' && (program as Guard).each !== undefined;
}

/**
 * Runs a guard's rows once for each object of its `forEach`, as the API server runs a policy for each parameter: the
 * first denial decides, and an object on which the rows fail open does not hide the denial of another.
 */
export function judgeEach(
  guard: EachGuard,
  pass: Pass,
  judge: () => Request | Outcome | undefined,
): Request | Outcome | undefined {
  const { variable, list } = guard.each;
  if (!Object.hasOwn(pass.values, variable)) {
    const read = nextRead(guard, pass, [list]);
    if (read) return read;
    const [item, ...rest] = pass.values[list] as Json[];
    if (item === undefined) return pass.skipped ? { type: 'failed', fault: pass.skipped } : { type: 'allow' };
    Object.assign(pass.values, { [variable]: item, [list]: rest });
    Object.assign(pass, { facts: {}, row: undefined });
  }
  const next = judge();
  if (next?.type === 'failed' && guard.onError === 'allow') pass.skipped = next.fault;
  else if (next?.type !== 'allow') return next;
  for (const name of [variable, ...guard.reads.keys()]) if (name !== list) delete pass.values[name];
  return undefined;
}
