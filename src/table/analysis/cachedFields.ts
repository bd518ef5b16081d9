// The fields of each kind that a cache must keep: those that an expression, an index, a write or the engine can use.
import type { Expression } from '../../cel/expression.js';
import { findFieldsUsed, patternOf } from '../../cel/fieldsUsed.js';
import type { Node } from '../../cel/tree.js';
import { type ValueType, partTypeOf } from '../../cel/valueType.js';
import { EACH, type FieldSet, NO_FIELDS, fieldsAt, unionOf } from '../../object/fieldSet.js';
import { splitPath } from '../../object/json.js';
import { NAMESPACE_OBJECT, isRule } from '../guard.js';
import type { Edit, Instruction } from '../instruction.js';
import type { Bindings, Controller, Program, Resource } from '../model.js';
import { bindingsOf } from './access.js';
import { expressionsIn, isCel } from './expressions.js';

function metadata(...names: string[]): FieldSet {
  return unionOf(...names.map((name) => fieldsAt(['metadata', name])));
}

/** What an object is sorted by, and what shows an expression its kind. */
const IDENTITY: FieldSet = unionOf(fieldsAt(['apiVersion']), fieldsAt(['kind']), metadata('name', 'namespace'));
/** What the engine and the runtime read of any object. Our annotations pause it, or say whose child it is. */
const ALWAYS: FieldSet = unionOf(
  IDENTITY,
  metadata('uid', 'resourceVersion', 'generation', 'deletionTimestamp', 'finalizers'),
  fieldsAt(['metadata', 'annotations', `interlock.dev/${EACH}`]),
);
const LABELS: FieldSet = metadata('labels');
const OWNERS: FieldSet = metadata('ownerReferences');

/** An index goes through any list on its path. */
function fieldsOfIndex(type: ValueType, path: readonly string[]): FieldSet {
  if (type.kind === 'list') return fieldsAt([EACH], fieldsOfIndex(type.of, path));
  const [name, ...rest] = path;
  if (name === undefined || type.kind === 'dyn') return 'whole';
  return fieldsAt([name], fieldsOfIndex(partTypeOf(type, name), rest));
}

/** The fields that a template can set. What is stored there decides whether it changes anything. */
function fieldsSetBy(template: Expression, constants: Bindings['constants']): FieldSet {
  if (template.fields && template.type.kind !== 'list')
    return new Map(Object.entries(template.fields).map(([name, field]) => [name, fieldsSetBy(field, constants)]));
  if (!isCel(template) || template.tree.op !== 'map') return 'whole';
  const keys = template.tree.args.filter((_, at) => at % 2 === 0);
  return new Map(keys.map((key) => [patternOf(key, constants), 'whole']));
}

function fieldsEditedBy(edit: Edit, constants: Bindings['constants']): FieldSet {
  switch (edit.type) {
    case 'merge':
      return fieldsSetBy(edit.patch, constants);
    case 'replace':
      return fieldsAt(edit.path);
    case 'condition':
    case 'removeCondition':
    case 'report':
      return fieldsAt(['status', 'conditions']);
    case 'addFinalizer':
    case 'removeFinalizer':
      return metadata('finalizers');
    case 'addOwner':
      return metadata('ownerReferences');
  }
}

/** A Secret's `stringData` is stored as `data`. */
function asStored(fields: FieldSet, { apiVersion, kind }: Resource): FieldSet {
  const texts = apiVersion === 'v1' && kind === 'Secret' && fields !== 'whole' && fields.get('stringData');
  return texts ? unionOf(fields, fieldsAt(['data'], texts)) : fields;
}

/** An expression whose value only becomes that of a variable, or each of whose items does. */
interface Definition {
  variable: string;
  value: Expression;
  isOfItems?: boolean;
}

function definitionsIn(step: Instruction): Definition[] {
  if (step.op === 'bind') return step.values.map(({ name, value }) => ({ variable: name, value }));
  if (step.op !== 'loop') return [];
  // A loop tells objects apart by their names, and other items by all that they hold.
  const { type } = step.items;
  const isOfObjects = type.kind === 'list' && type.of.kind === 'object' && type.of.resource !== undefined;
  return isOfObjects ? [{ variable: step.variable, value: step.items, isOfItems: true }] : [];
}

/** An owner reference takes only what is always kept. */
function ownersIn(step: Instruction): Expression[] {
  if (step.op === 'edit') return step.edits.flatMap((edit) => (edit.type === 'addOwner' ? edit.owner : []));
  return 'owner' in step && step.owner ? [step.owner.value] : [];
}

function treesOf(expressions: readonly (Expression | undefined)[]): Node[] {
  return expressions.flatMap((it) => (it && isCel(it) ? it.tree : []));
}

/** What is needed of each variable. That of a read's `where` is added to the read's. */
function fieldsByVariable(bindings: Bindings | Program): Map<string, FieldSet> {
  const { constants, reads, derived } = bindings;
  const code = 'code' in bindings ? bindings.code : [];
  const definitions: Definition[] = [
    ...[...derived].map(([variable, value]) => ({ variable, value })),
    ...code.flatMap(definitionsIn),
  ];
  const [found, open] = [new Map<string, FieldSet>(), new Set<string>()];
  const visit = (tree: Node, wanted: FieldSet): void => findFieldsUsed(tree, wanted, { constants, onUse });
  const onUse = (variable: string, fields: FieldSet): void => {
    // A sequence may bind a name to a part of what that name held before, which has no end.
    const all = open.has(variable) ? 'whole' : unionOf(found.get(variable), fields);
    if (all === found.get(variable)) return;
    found.set(variable, all);
    open.add(variable);
    for (const { value, isOfItems } of definitions.filter((it) => it.variable === variable))
      for (const tree of treesOf([value])) visit(tree, isOfItems ? fieldsAt([EACH], unionOf(all, ALWAYS)) : all);
    open.delete(variable);
  };

  const owners = treesOf(code.flatMap(ownersIn));
  const tests = treesOf([...reads.values()].map(({ where }) => where));
  const followed = new Set([...treesOf(definitions.map(({ value }) => value)), ...owners, ...tests]);
  // The reads of a sweep's list are its own.
  const everyTree = new Set(treesOf(expressionsIn({ ...bindings, list: undefined })));
  for (const tree of everyTree) if (!followed.has(tree)) visit(tree, 'whole');
  for (const tree of owners) visit(tree, ALWAYS);
  for (const step of code) {
    // A step stores its value as JSON, and fails if it cannot, whether or not anything uses it.
    for (const { variable } of definitionsIn(step)) onUse(variable, NO_FIELDS);
    if (!('target' in step)) continue;
    const edited = step.op === 'edit' ? step.edits.map((edit) => fieldsEditedBy(edit, constants)) : [];
    const status = step.op === 'edit' && step.status ? [fieldsAt(['status', 'observedGeneration'])] : [];
    // Any write of the status may bring the conditions of a table that reports readiness with it.
    if (status.length > 0 && 'reportsReady' in bindings && bindings.reportsReady)
      status.push(fieldsAt(['status', 'conditions']));
    onUse(step.target.variable, asStored(unionOf(ALWAYS, ...edited, ...status), step.target.resource));
  }
  for (const [variable, { name, where }] of reads) {
    const onItem = (used: string, fields: FieldSet): void =>
      used === 'it' ? onUse(variable, name ? fields : fieldsAt([EACH], fields)) : onUse(used, fields);
    if (where) findFieldsUsed(where.tree, 'whole', { constants, onUse: onItem });
  }
  if ('kind' in bindings && isRule(bindings)) {
    const { each, spec } = bindings;
    if (spec.namespaceSelector) onUse(NAMESPACE_OBJECT, 'whole');
    if (each?.form === 'objects') onUse(each.list, fieldsAt([EACH], found.get(each.variable) ?? NO_FIELDS));
  }
  return found;
}

type Need = [resource: Resource, fields: FieldSet];

function needsOf(bindings: Bindings | Program): Need[] {
  const used = fieldsByVariable(bindings);
  const of = (variable: string | undefined): FieldSet => used.get(variable ?? '') ?? NO_FIELDS;
  const ofItems = (fields: FieldSet): FieldSet => (fields === 'whole' ? fields : (fields.get(EACH) ?? NO_FIELDS));
  const needs = [...bindings.reads].flatMap(([variable, { resource, name, by, selector, live, watch }]): Need[] => {
    const index = watch && by ? fieldsOfIndex(resource.type, splitPath(by.path)) : NO_FIELDS;
    // A live read gets its objects from the API server, and from the cache only its wake-ups.
    if (live) return [[resource, index]];
    return [[resource, unionOf(name ? of(variable) : ofItems(of(variable)), index, selector ? LABELS : NO_FIELDS)]];
  });
  if (!('kind' in bindings)) return needs;
  if (bindings.kind === 'TransitionTable') needs.push([bindings.resource, of('self')]);
  for (const step of bindings.code) {
    if (step.op === 'prune') needs.push([step.resource, OWNERS]);
    if (step.op !== 'apply' || !step.child) continue;
    // An apply that is not sent gives the cached child as its result.
    const { initially } = step.child;
    const first = initially ? asStored(fieldsSetBy(initially, bindings.constants), step.resource) : NO_FIELDS;
    needs.push([step.resource, unionOf(OWNERS, of(step.as), first)]);
  }
  return needs;
}

function neededOf(kind: string, needs: readonly Need[]): FieldSet[] {
  return needs.filter(([resource]) => resource.kind === kind).map(([, fields]) => fields);
}

/** Gives the fields for any kind that these controllers watch. */
export function cachedFieldsOf(controllers: readonly Controller[]): (kind: string) => FieldSet {
  const needs = controllers.flatMap(bindingsOf).flatMap(needsOf);
  const isSelected = (kind: string): boolean => controllers.some(({ agent }) => agent?.sees.get(kind)?.labels);
  return (kind) => unionOf(ALWAYS, isSelected(kind) ? LABELS : NO_FIELDS, ...neededOf(kind, needs));
}

/** By kind, what these read from the caches. That is enough for a guard, which writes nothing and is never woken. */
export function fieldsReadBy(readers: readonly Bindings[]): Map<string, FieldSet> {
  const reads = readers.flatMap(({ reads }) => [...reads.values()]);
  const kinds = new Set(reads.flatMap(({ live, resource }) => (live ? [] : resource.kind)));
  const needs = readers.flatMap(needsOf);
  return new Map([...kinds].map((kind) => [kind, unionOf(IDENTITY, ...neededOf(kind, needs))]));
}
