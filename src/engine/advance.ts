import type { Instruction } from '../table/instruction.js';
import { type Json, type KubeObject, isJsonObject, objectKey } from '../object/json.js';
import type { Runnable, Row } from '../table/model.js';
import { messageOf } from '../text/messageOf.js';
import { acceptFact, chooseRow } from './deciding.js';
import { judgeEach, judgesEach } from './guardEach.js';
import {
  API_UNAVAILABLE,
  type Fault,
  type Outcome,
  type Pass,
  type Progress,
  type Reply,
  type Request,
} from './pass.js';
import { acceptRead, nextRead } from './reading.js';
import { withoutSecrets } from './redacting.js';
import { TableFailure, runInstruction } from './stepping.js';
import { Variables } from './Variables.js';

/**
 * Takes a pass as far as it can go without the world: to its next request, or to its outcome.
 * Call it first with a new pass, and then with each request and its reply.
 *
 * Guarantees: every patch and delete is conditional on the version that the pass saw; a probe is asked only when all
 * else in its row matches; while the object is unsettled, no effect is called and no finalizer is removed.
 * It has no clock and does no I/O, and it leaves its arguments unchanged.
 */
export function advance(program: Runnable, from: Pass, answered?: { request: Request; reply: Reply }): Progress {
  const pass: Pass = { ...from, values: { ...from.values }, facts: { ...from.facts } };
  let next = answered && guarded(program, pass, () => accept(program, pass, answered.request, answered.reply));
  const step = (): Next => guarded(program, pass, () => proceed(program, pass));
  while (!next) next = judgesEach(program) ? judgeEach(program, pass, step) : step();
  return isRequest(next) ? { pass, request: next } : { pass, outcome: next };
}

function isRequest(next: Request | Outcome): next is Request {
  return (
    next.type === 'read' ||
    next.type === 'gate' ||
    next.type === 'call' ||
    next.type === 'write' ||
    next.type === 'event'
  );
}

type Next = Request | Outcome | undefined;

function guarded(program: Runnable, pass: Pass, work: () => Next): Next {
  try {
    return work();
  } catch (error) {
    const name = error instanceof TableFailure ? 'Failed' : 'EvaluationError';
    return raise(
      pass,
      { name, message: withoutSecrets(messageOf(error), program, pass), retry: true },
      program.onFault,
    );
  }
}

/** Goes to the steps for a fault. A second fault on the way ends the pass. */
function raise(pass: Pass, fault: Fault, handler: number | undefined): Next {
  if (pass.fault) {
    return {
      type: 'failed',
      fault: { ...pass.fault, retry: true, message: `${pass.fault.message}; then: ${fault.message}` },
    };
  }
  if (handler === undefined) return { type: 'failed', fault };
  // Not knowing whether a call is open is the same as knowing that one may be.
  if (pass.unsettled === 'ask') pass.unsettled = true;
  pass.fault = fault;
  pass.values.fault = { name: fault.name, message: fault.message };
  pass.at = handler;
  return undefined;
}

function proceed(program: Runnable, pass: Pass): Next {
  if (pass.at !== undefined) return runInstruction(program, pass, pass.at);
  if (pass.unsettled === 'ask') {
    const test = program.kind === 'TransitionTable' ? program.unsettled : undefined;
    const read = test && nextRead(program, pass, test.reads);
    if (read) return read;
    pass.unsettled = test?.evaluate(new Variables(program, pass)) !== false;
  }
  if (pass.row === undefined) return chooseRow(program, pass);
  const { name, action } = program.rows[pass.row] as Row;
  switch (action.type) {
    case 'do':
      pass.at = action.start;
      return undefined;
    case 'idle':
      return { type: 'done' };
    case 'allow':
      return { type: 'allow' };
    case 'deny':
      return (
        nextRead(program, pass, action.message.reads) ?? {
          type: 'deny',
          message: action.message.evaluate(new Variables(program, pass)) as string,
        }
      );
    case 'impossible':
      return raise(
        pass,
        { name: 'Impossible', message: `reached the impossible row "${name}": ${action.reason}`, retry: true },
        program.onFault,
      );
  }
}

function accept(program: Runnable, pass: Pass, request: Request, reply: Reply): Next {
  if (reply.type === 'conflict') return { type: 'conflict' };
  if (reply.type === 'fault' && request.type === 'read' && program.reads.get(request.variable)?.errorAs)
    return void acceptRead(program, pass, request.variable, [], reply.fault.message);
  if (reply.type === 'fault') {
    const message = withoutSecrets(reply.fault.message, program, pass, request);
    return acceptFault(program, pass, request, { ...reply.fault, message }, reply.open);
  }
  if (request.type === 'read') return void acceptRead(program, pass, request.variable, reply.value);
  if (request.type !== 'event' && request.fact !== undefined) {
    return acceptFact(program, pass, request.fact, request.type === 'write' ? 'Accepted' : reply.value);
  }
  const at = pass.at as number;
  const step = program.code[at] as Instruction;
  if ('as' in step && step.as) pass.values[step.as] = reply.value;
  // The server may skip an apply that changes nothing; the watch reports one that does.
  if (request.type === 'write' && step.op !== 'apply') pass.wrote = true;
  if (step.op === 'edit' || step.op === 'delete')
    follow(pass, pass.values[step.target.variable] as KubeObject, reply.value);
  if (request.type === 'write' && (step.op === 'apply' || step.op === 'prune'))
    pass.kept = [...(pass.kept ?? []), objectKey(request.write.resource.kind, request.write.name)];
  // A prune goes on until it finds nothing more.
  if (step.op !== 'prune') pass.at = at + 1;
  return undefined;
}

/** Every variable that held the object now holds what the write left. */
function follow(pass: Pass, before: KubeObject, after: Json): void {
  for (const [name, value] of Object.entries(pass.values)) {
    if (isJsonObject(value) && isJsonObject(value.metadata) && value.metadata.uid === before.metadata.uid)
      pass.values[name] = after;
  }
}

function acceptFault(program: Runnable, pass: Pass, request: Request, fault: Fault, open: boolean): Next {
  const step = pass.at === undefined ? undefined : program.code[pass.at];
  // A finalizer's removal that lands late is as dangerous as a late call: the next pass would count on the finalizer.
  const releases =
    request.type === 'write' && step?.op === 'edit' && step.edits.some(({ type }) => type === 'removeFinalizer');
  if (open && (releases || (request.type === 'call' && request.effect.settle))) pass.unsettled = true;
  // When the API server cannot be reached, it cannot be told about that either.
  if (fault.name === API_UNAVAILABLE) return raise(pass, fault, undefined);
  if (request.type === 'write' && request.fact !== undefined)
    return acceptFact(program, pass, request.fact, fault.name, fault.message);
  const handler = step && 'on' in step ? step.on.get(fault.name) : undefined;
  if (handler === undefined && step?.op === 'create' && fault.name === 'AlreadyExists') return { type: 'conflict' };
  return raise(pass, fault, handler ?? program.onFault);
}
