import { TABLE } from '../../cel/dialects.js';
import type { FunctionSignature } from '../../cel/library/declared.js';
import type { Scope } from '../../cel/expression.js';
import { appliesOf } from '../analysis/applies.js';
import { type DocumentKind, PROGRAM_KINDS, controllerFormat, fragmentFormat } from '../format/documents.js';
import type { Controller, DeclaredFunction, Resource, Setting, UserRole } from '../model.js';
import { asLastResort, declared } from '../../source/cursor.js';
import { Problems, mapAll } from '../../source/problem.js';
import { messageOf } from '../../text/messageOf.js';
import { parseSetting, textOfSetting } from '../settings.js';
import type { Source } from '../../source/Source.js';
import { typeOfLiteral } from '../../cel/valueType.js';
import { checkAgentParts, compileAgent } from './agent.js';
import { type Context, checkFreeName } from './context.js';
import { compileEffects } from './effects.js';
import { compileGuard, compileMutation } from './admission/guard.js';
import { compileProcedure } from './procedure.js';
import { compileFragmentAlone, compileGate, compileSweep, compileTables } from './programs.js';
import { compileSchema, typeOfSchema } from './schema.js';
import { checkTest } from './test.js';
import { type Neighbours, compileVerification } from './verification.js';

/** Compiles one folder of `schema/`: its Controller document and the others, which `documents` gives by kind. */
export function compileController(
  source: Source,
  documents: (kind: DocumentKind) => Source[],
  resources: ReadonlyMap<string, Resource>,
  neighbours: Neighbours,
): Controller {
  const { metadata, description, mounts, schedulerExtender, ...head } = source.parse(controllerFormat);
  const written = source.at('constants').entries();
  const constants = Object.fromEntries(written.map(([name, { exact }]) => [name, exact])) as Controller['constants'];
  const settings = new Map(
    mapAll(Object.entries(head.settings), ([name, setting]) => [
      name,
      declared(
        'setting',
        name,
        compileSetting(source.at('settings').at(name), setting),
        source.at('settings').at(name),
      ),
    ]),
  );
  const functions = new Map(
    source
      .at('functions')
      .entries()
      .map(([name, child]) => [name, compileFunction(child, resources)]),
  );
  const declaredEffects = mapAll(documents('Effects'), (document) => compileEffects(document, { settings, resources }));
  const effects = new Map(declaredEffects.flat().map((effect) => [effect.name, effect]));
  if (schedulerExtender) source.at('schedulerExtender').at('addressSetting').lookUp('setting', settings);
  const common = baseScope(source, functions, resources);
  if (head.agent) checkAgentParts(source, documents);
  const { agent, scope } = head.agent
    ? compileAgent(source.at('agent'), head.agent, common, resources)
    : { agent: undefined, scope: common };
  const fragments = new Map(mapAll(documents('Fragment'), (it) => [it.parse(fragmentFormat).metadata.name, it]));
  const allowsOf = (verbsByKind: Source): UserRole['allows'] =>
    mapAll(verbsByKind.entries(), ([kind, verbs]) => ({
      resource: verbs.lookUpKey('kind', kind, resources),
      verbs: verbs.value as string[],
    }));
  const roles = mapAll(Object.entries(head.roles), ([name, role]) => ({
    name,
    description: role.description,
    allows: allowsOf(source.at('roles').at(name).at('allows')),
  }));
  const base: Context = {
    controller: metadata.name,
    resources,
    fragments,
    constants,
    settings,
    effects,
    gates: new Map(),
    scope,
  };
  const gates = new Map(
    mapAll(documents('FeatureGate'), (gate) => compileGate(gate, base)).map((gate) => [gate.name, gate]),
  );

  for (const fragment of fragments.values())
    asLastResort(fragment, () => compileFragmentAlone(fragment, { ...base, gates }));

  const problems = new Problems();
  const compileAll = <T>(kind: DocumentKind, compile: (document: Source, context: Context) => T): T[] =>
    problems.attempt(() => mapAll(documents(kind), (document) => compile(document, { ...base, gates }))) ?? [];
  const tables = problems.attempt(() => compileTables(documents('TransitionTable'), { ...base, gates })) ?? [];
  const guards = compileAll('Guard', compileGuard);
  const mutations = compileAll('Mutation', compileMutation).sort((a, b) => (a.name < b.name ? -1 : 1));
  const sweeps = compileAll('Sweep', compileSweep);
  const procedures = compileAll('Procedure', compileProcedure);
  const [verification] = compileAll('Verification', (it, context) =>
    compileVerification(it, { ...context, scope: common }, { tables, procedures }, neighbours),
  );
  const tests = compileAll('Test', checkTest);
  documents('Verification')[1]?.fail('A controller has one Verification. Add a scenario to the first.');
  problems.throwIfAny();
  // A Verification refers to these very objects.
  const applies = appliesOf([...tables, ...sweeps, ...procedures]);
  for (const program of [...tables, ...sweeps, ...procedures]) program.applies = applies;
  return {
    name: metadata.name,
    description,
    agent,
    constants,
    settings,
    functions,
    mounts,
    schedulerExtender,
    roles,
    delegates: allowsOf(source.at('delegates')),
    installs: [...resources.values()].filter(
      ({ external, declaredBy = metadata.name }) => !agent && !external && declaredBy === metadata.name,
    ),
    effects,
    gates,
    tables,
    guards,
    mutations,
    sweeps,
    procedures,
    verification,
    tests,
  };
}

/** A fragment is typed where it is used, so nothing would check one that is not. */
export function checkFragmentsUsed(documents: (kind: DocumentKind) => Source[]): void {
  const used = PROGRAM_KINDS.flatMap(documents).flatMap((user) => user.at('uses').items());
  for (const fragment of documents('Fragment')) {
    const { name } = fragment.parse(fragmentFormat).metadata;
    if (!used.some(({ value }) => value === name))
      fragment.fail(`Nothing uses the fragment "${name}". Name it under "uses", or remove it.`);
  }
}

function compileSetting(source: Source, setting: Setting): Setting {
  try {
    return { ...setting, default: parseSetting(setting, textOfSetting(setting, source.at('default'))) };
  } catch (error) {
    return source.at('default').fail(messageOf(error));
  }
}

function compileFunction(source: Source, resources: Context['resources']): DeclaredFunction {
  const parameters = source.at('parameters').entries();
  return {
    description: source.at('description').value as string | undefined,
    parameters: Object.fromEntries(parameters.map(([name, schema]) => [name, compileSchema(schema, resources)])),
    returns: compileSchema(source.at('returns'), resources),
  };
}

/** A controller may take the name of any other function, so that a library can grow without breaking it. */
const STANDARD_FUNCTIONS = 'has size matches type dyn bool int uint double string bytes timestamp duration'.split(' ');

function baseScope(source: Source, own: Controller['functions'], resources: Context['resources']): Scope {
  const functions = new Map<string, FunctionSignature>();
  for (const [name, declaration] of own) {
    if (STANDARD_FUNCTIONS.includes(name))
      source.at('functions').at(name).failAtKey(`CEL already has a function "${name}". Choose another name.`);
    const parameters = Object.values(declaration.parameters).map((schema) => typeOfSchema(schema, resources));
    const signature = { parameters, returns: typeOfSchema(declaration.returns, resources) };
    functions.set(name, declared('function', name, signature, source.at('functions').at(name)));
  }
  const variables = mapAll(source.at('constants').entries(), ([name, value]) => {
    checkFreeName(name, value, new Map());
    return [name, declared('variable', name, { type: typeOfLiteral(value.exact), reads: [] }, value)] as const;
  });
  return { dialect: TABLE, functions, variables: new Map(variables) };
}
