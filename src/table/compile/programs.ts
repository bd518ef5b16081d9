import { standardCel } from '../cel/library.js';
import { type Expression, type Scope, compileTyped } from '../expression.js';
import { actingRowFormat, guardRowFormat } from '../format/decision.js';
import { gateFormat, guardFormat, sweepFormat, tableFormat } from '../format/documents.js';
import { own } from '../json.js';
import {
  type Bindings,
  type Decision,
  type Fact,
  type Gate,
  type Guard,
  type RowAction,
  type Sweep,
  type Table,
  isProbe,
} from '../model.js';
import { mapAll } from '../problem.js';
import type { Source } from '../source.js';
import { compileTemplate } from '../template.js';
import { BOOL, STRING, listOf, objectOf } from '../valueType.js';
import { type Context, compileCall, compileDuration } from './context.js';
import { compileFact } from './facts.js';
import { compileReads } from './reads.js';
import { type RowBody, compileRows } from './rows.js';
import { StepCompiler } from './StepCompiler.js';

const REQUEST = objectOf({
  operation: { kind: 'string', values: ['CREATE', 'UPDATE', 'DELETE'] },
  name: STRING,
  namespace: STRING,
  dryRun: BOOL,
  userInfo: objectOf({ username: STRING, uid: STRING, groups: listOf(STRING) }),
});

export function compileTable(source: Source, context: Context): Table {
  const { metadata, description, unsettled } = source.parse(tableFormat);
  const resource = source.at('for').lookUp('kind', context.resources);
  const { bindings, scope } = compileReads(source.at('reads').entries(), { self: resource.type }, context);
  return {
    kind: 'TransitionTable',
    name: metadata.name,
    description,
    resource,
    ...compileActing(source, bindings, scope, context),
    unsettled: unsettled ? compileTyped(source.at('unsettled'), scope, BOOL) : undefined,
  };
}

export function compileSweep(source: Source, context: Context): Sweep {
  const { metadata, description } = source.parse(sweepFormat);
  const listing = compileReads(source.at('list').at('reads').entries(), {}, context);
  const { effect, input } = compileCall(source.at('list'), 'call', listing.scope, context);
  if (effect.settle || effect.outputType.kind !== 'list') {
    return source.at('list').at('call').fail('A sweep needs an effect that is readOnly and whose output is an array.');
  }
  const item = effect.outputType.of;
  const { bindings, scope } = compileReads(
    [['self', source.at('subject')], ...source.at('reads').entries()],
    { item },
    context,
  );
  const resource = source.at('subject').at('kind').lookUp('kind', context.resources);
  return {
    kind: 'Sweep',
    name: metadata.name,
    description,
    resource,
    ...compileActing(source, bindings, scope, context),
    every: source.at('every').present ? compileDuration(source.at('every'), context.settings) : undefined,
    list: { ...listing.bindings, effect, input },
    key: compileTemplate(source.at('key'), compileReads([], { item }, context).scope, STRING),
  };
}

export function compileGuard(source: Source, context: Context): Guard {
  const { metadata, description, operations, onError, failurePolicy } = source.parse(guardFormat);
  const resource = source.at('for').lookUp('kind', context.resources);
  const given = { request: REQUEST, object: resource.type, oldObject: resource.type };
  const { bindings, scope } = compileReads(source.at('reads').entries(), given, context);
  const facts = compileFacts(source, scope, context);
  const probe = facts.find(isProbe);
  if (probe) source.at('facts').at(probe.name).failAtKey('A guard answers from reads alone. Remove this probe.');
  const rows = compileRows(source.at('rows'), facts, (row): RowBody => {
    const declared = row.parse(guardRowFormat);
    const action = soleAction(row, declared.impossible, {
      allow: () => ({ type: 'allow' }),
      deny: () => ({ type: 'deny', message: compileTemplate(row.at('deny'), scope, STRING) }),
    });
    return { name: declared.name, description: declared.description, action, waitsFor: undefined, recheck: undefined };
  });
  const match = source.at('match').present
    ? compileMatch(source.at('match'), compileReads([], given, context).scope, context)
    : undefined;
  return {
    ...bindings,
    kind: 'Guard',
    name: metadata.name,
    controller: context.controller,
    description,
    position: source.position,
    resource,
    facts,
    rows,
    code: [],
    onFault: undefined,
    operations,
    match,
    onError,
    failurePolicy,
  };
}

export function compileGate(source: Source, context: Context): Gate {
  const { metadata, description } = source.parse(gateFormat);
  const { bindings, scope } = compileReads(source.at('reads').entries(), {}, context);
  const live = [...bindings.reads].find(([, read]) => read.live);
  if (live) source.at('reads').at(live[0]).failAtKey('A feature gate reads from the cache. Remove "live" and "watch".');
  const enabled = compileTyped(source.at('enabled'), scope, BOOL);
  return { ...bindings, name: metadata.name, description, position: source.position, enabled };
}

function compileFacts(source: Source, scope: Scope, context: Context): Fact[] {
  return mapAll(source.at('facts').entries(), ([name, fact]) => compileFact(name, fact, scope, context));
}

function compileActing(
  source: Source,
  bindings: Bindings,
  scope: Scope,
  context: Context,
): Omit<Decision, 'name' | 'description' | 'resource'> {
  const facts = compileFacts(source, scope, context);
  const steps = new StepCompiler({ ...bindings, facts }, scope, source.at('sequences'), context);
  const rows = compileRows(source.at('rows'), facts, (row): RowBody => {
    const { name, description, impossible, waitsFor, recheck } = row.parse(actingRowFormat);
    const action = soleAction(row, impossible, {
      idle: () => ({ type: 'idle' }),
      do: () => ({ type: 'do', start: steps.compileRow(row.at('do')) }),
    });
    return {
      name,
      description,
      action,
      waitsFor,
      recheck: recheck ? compileDuration(row.at('recheck'), context.settings) : undefined,
    };
  });
  const onFault = source.at('onFault').present ? steps.compileOnFault(source.at('onFault')) : undefined;
  const { code, types } = steps;
  return { ...bindings, controller: context.controller, position: source.position, types, facts, rows, code, onFault };
}

function soleAction(row: Source, impossible: string | undefined, forms: Record<string, () => RowAction>): RowAction {
  const all = { ...forms, impossible: (): RowAction => ({ type: 'impossible', reason: impossible ?? '' }) };
  const [chosen, second] = Object.entries(all).filter(([key]) => row.at(key).present);
  return chosen && !second ? chosen[1]() : row.fail(`A row needs exactly one of: ${Object.keys(all).join(', ')}.`);
}

/** The API server evaluates this too, so it may use only the request, constants and standard CEL. */
function compileMatch(source: Source, scope: Scope, context: Context): Expression {
  const match = compileTyped(source, { ...scope, cel: standardCel, functions: new Map() }, BOOL);
  const text = match.variables
    .toSorted((a, b) => b.start - a.start)
    .reduce((written, { name, start, end }) => {
      const value = own(context.constants, name);
      return value === undefined ? written : written.slice(0, start) + JSON.stringify(value) + written.slice(end);
    }, match.text);
  return { ...match, text: text.trim() };
}
