// A guard as the API server can evaluate it by itself.
import { whyNotPortable } from '../../cel/portable.js';
import type { CelExpression, Expression } from '../../cel/expression.js';
import { own } from '../../object/json.js';
import type { Guard, Row } from '../model.js';

export interface Policy {
  variables: { name: string; expression: string }[];
  validations: { expression: string; reason?: 'Forbidden'; message: string; messageExpression?: string }[];
}

// The server types `request` as a struct and leaves out its empty fields. Ours is a map that has them all.
const REQUEST = `{${[
  '"operation": dyn(request.operation)',
  '"name": dyn(request.?name.orValue("") != "" ? request.name : (oldObject == null ? object : oldObject).metadata.?name.orValue(""))',
  '"namespace": dyn(request.?namespace.orValue(""))',
  '"dryRun": dyn(request.?dryRun.orValue(false))',
  '"userInfo": dyn(request.userInfo)',
].join(', ')}}`;

function expressionsOf({ derived, facts, rows }: Guard): CelExpression[] {
  const parts = rows.flatMap(({ action }) => (action.type === 'deny' ? (action.message.parts ?? []) : []));
  return [
    ...derived.values(),
    ...facts.flatMap((fact) => (fact.form === 'expression' ? [fact.value] : [])),
    ...parts.filter((part) => typeof part !== 'string'),
  ];
}

/** Why the guard cannot be a ValidatingAdmissionPolicy, or undefined if it can. */
export function whyWebhook(guard: Guard): string | undefined {
  const read = [...guard.reads.keys()].find((name) => name !== guard.each?.list);
  if (read) return `it reads ${read}`;
  const fact = guard.facts.find(({ form }) => form !== 'expression');
  if (fact) return `the fact ${fact.name} is not an expression`;
  if (guard.each?.read.resource.optional) return `a cluster may lack the kind ${guard.each.read.resource.kind}`;
  // A policy's one failurePolicy covers errors in both its match and its validations.
  if (guard.match && (guard.onError === 'deny') !== (guard.failurePolicy === 'Fail'))
    return 'its match and its rows fail in different ways';
  return expressionsOf(guard)
    .map(({ ast }) => whyNotPortable(ast))
    .find(Boolean);
}

function forServer(guard: Guard, { text, variables }: CelExpression, request: string): string {
  const spelling = (name: string): string => {
    const value = own(guard.constants, name);
    if (value !== undefined) return JSON.stringify(value);
    if (guard.derived.has(name)) return `variables.read_${name}`;
    return name === guard.each?.variable ? 'params' : name === 'request' ? request : name;
  };
  const written = variables
    .toSorted((a, b) => b.start - a.start)
    .reduce((rest, { name, start, end }) => rest.slice(0, start) + spelling(name) + rest.slice(end), text);
  return written.trim();
}

/** A guard's `match`, for the matchConditions of its webhook or its policy. */
export function matchConditionsOf(guard: Guard): { name: string; expression: string }[] | undefined {
  return guard.match && [{ name: guard.name, expression: forServer(guard, guard.match, REQUEST) }];
}

/** A row's test, as nested conditionals. `&&` can ignore an error on its left, and the engine never does. */
function testOf({ when }: Row): string {
  return when
    .map(({ fact, values }) => `variables.fact_${fact.name} in ${JSON.stringify(values)}`)
    .reduceRight((rest, test) => `(${test} ? ${rest} : false)`);
}

/** For a guard that needs no webhook. Variables are lazy, so a fact is evaluated only if a row needs it. */
export function policyOf(guard: Guard): Policy {
  const cel = (expression: CelExpression): string => forServer(guard, expression, 'variables.request');
  const textOf = ({ parts = [] }: Expression): string =>
    parts.map((part) => (typeof part === 'string' ? JSON.stringify(part) : `string(${cel(part)}\n)`)).join(' + ');
  const refusals = guard.rows.flatMap(({ name, action }) => {
    const refusal = {
      expression: `variables.row != "${name}"`,
      reason: 'Forbidden' as const,
      message: `${guard.name} refuses this (row ${name})`,
    };
    // The server drops a message that has a line break.
    if (action.type === 'deny')
      return [{ ...refusal, messageExpression: `(${textOf(action.message) || '""'}).trim().replace("\\n", " ")` }];
    return action.type === 'impossible' && guard.onError === 'deny' ? [refusal] : [];
  });
  return {
    variables: [
      { name: 'request', expression: REQUEST },
      ...[...guard.derived].map(([name, value]) => ({ name: `read_${name}`, expression: cel(value) })),
      ...guard.facts.flatMap((fact) =>
        fact.form === 'expression' ? [{ name: `fact_${fact.name}`, expression: cel(fact.value) }] : [],
      ),
      { name: 'row', expression: `${guard.rows.map((row) => `${testOf(row)} ? "${row.name}" :\n`).join('')}""` },
    ],
    validations: refusals.length > 0 ? refusals : [{ expression: 'variables.row != ""', message: 'no row matches' }],
  };
}
