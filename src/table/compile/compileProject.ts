import { Kinds } from './builtInKinds.js';
import type { Catalog } from './Catalog.js';
import { checkFragmentsUsed, compileController } from './controller.js';
import { compileResource } from './resource.js';
import { API_VERSION, DOCUMENT_KINDS, type DocumentKind, PROGRAM_KINDS, headerFormat } from '../format/documents.js';
import type { Controller, Project, Resource } from '../model.js';
import { formatPosition, mapAll } from '../../source/problem.js';
import { type Source, type SourceFile, parseSource } from '../../source/Source.js';
import { plainKind } from '../../object/qualifiedKind.js';

interface Declaration {
  folder: string;
  kind: DocumentKind;
  name: string;
  source: Source;
}

/** A project of nothing but Resources gets this controller if something must serve their conversion. */
const CONVERTER: SourceFile = {
  path: 'schema/conversion/',
  place: 'conversion/',
  text: JSON.stringify({ apiVersion: API_VERSION, kind: 'Controller', metadata: { name: 'conversion' } }),
};

/** Whether the documents of this kind in this folder are of use. */
export type Wanted = (folder: string, kind: DocumentKind) => boolean;

/** May give what `compile` gave or threw the last time for this key, if the inputs are as they were after that. */
export type Reuse = <T>(key: object, inputs: () => readonly unknown[], compile: () => T) => T;

const NO_INPUTS = (): [] => [];

/**
 * Parses, type-checks and analyses the files under `schema/`. Each folder directly under it is one controller; a folder
 * without a Controller document holds only resources, which every controller shares.
 * @throws SchemaError with the position and likely fix of each problem.
 */
export function compileProject(
  files: readonly SourceFile[],
  catalog: () => Catalog = () => ({ kinds: {}, schemas: {} }),
  wanted: Wanted = () => true,
  reuse: Reuse = (_key, _inputs, compile) => compile(),
): Project {
  const sorted = files.filter((file) => mayHold(file, wanted)).sort((a, b) => (a.place < b.place ? -1 : 1));
  const declarations = mapAll(sorted, (file) =>
    reuse(file, NO_INPUTS, () => mapAll(parseSource(file), (source) => declarationOf(file, source))),
  )
    .flat()
    .filter(({ folder, kind }) => wanted(folder, kind));
  const heads = declarations.filter(({ kind }) => kind === 'Controller');
  mapAll(declarations, (declaration) => checkPlace(declaration, declarations, heads));

  const declared = declarations.filter(({ kind }) => kind === 'Resource');
  const kinds = mapAll(declared, ({ folder, name, source }): [string, Resource] => {
    const owner = heads.find((head) => head.folder === folder)?.name;
    return [
      name,
      reuse(
        source,
        () => [owner],
        () => compileResource(source, owner, catalog),
      ),
    ];
  });
  const resources = new Kinds(kinds, catalog);
  mapAll(declared, (declaration) => checkNamedOnce(declaration, resources));
  const converted = [...resources.values()].filter(({ conversion }) => conversion?.webhook);
  if (converted.length > 0 && heads.length === 0 && wanted('conversion', 'Controller'))
    return compileProject([...files, CONVERTER], catalog, wanted, reuse);
  const owners = new Map(heads.filter(({ source }) => !source.at('agent').present).map((head) => [head.name, head]));
  const gatesOf = (folder: string): string[] =>
    declarations.filter((it) => it.folder === folder && it.kind === 'FeatureGate').map(({ name }) => name);
  const controllers = mapAll(heads, (head): [string, Controller] => {
    const { folder, name, source } = head;
    const own = declarations.filter((other) => other.folder === folder);
    const documents = (kind: DocumentKind): Source[] =>
      own.filter((other) => other.kind === kind).map((other) => other.source);
    const of = source.at('agent').at('of');
    if (of.present) of.lookUp('controller', owners);
    // An agent has its process to itself.
    const others = of.present ? [] : [...owners.keys()].filter((other) => other !== name);
    const neighbours = others.map((other) => [other, gatesOf(other)] as const);
    const converts = of.present ? [] : converted.filter(({ declaredBy = name }) => declaredBy === name);
    const asked = reuse(head, NO_INPUTS, () => new Set<string>());
    const inputs = (): unknown[] => [
      JSON.stringify(neighbours),
      ...own,
      ...kinds.flatMap(([, resource]) => seenOf(resource, name, asked, reuse)),
    ];
    const compile = (): Controller => {
      const compiled = compileController(source, documents, resources, new Map(neighbours));
      if (PROGRAM_KINDS.every((kind) => wanted(folder, kind))) checkFragmentsUsed(documents);
      return compiled;
    };
    const controller = reuse(source, inputs, () => resources.noting(asked, compile));
    return [name, { ...controller, converts }];
  });
  const builtIn = new Kinds([], catalog);
  return { resources, controllers: new Map(controllers), builtInKind: (kind) => builtIn.get(kind) };
}

/** What a controller's compilation depends on of a kind: all of one that it asks for or may install, and else its name. */
function seenOf(resource: Resource, controller: string, asked: ReadonlySet<string>, reuse: Reuse): unknown[] {
  const { kind, group, external, declaration, declaredBy = controller } = resource;
  const isSeen = asked.has(kind) || (!external && declaredBy === controller);
  const whole = isSeen && reuse(resource, NO_INPUTS, () => JSON.stringify(declaration?.source.value));
  return [kind, group, declaredBy, whole];
}

/** Under two names, one object would be cached twice, and `verify` would take it for two. */
function checkNamedOnce({ name, source }: Declaration, resources: Kinds): void {
  const kind = plainKind(name);
  if (kind !== name && resources.get(kind)?.group === source.at('group').value)
    source.at('metadata').at('name').fail(`This kind is known as ${kind} already. Use that name.`);
}

function folderOf({ place }: SourceFile): string {
  return place.split('/')[0] ?? '';
}

/** Parsing takes half of the load time, so a file whose only document has an unwanted kind is skipped unparsed. */
function mayHold(file: SourceFile, wanted: Wanted): boolean {
  const kind = /^(---|\.\.\.)/m.test(file.text) ? undefined : /^kind: (\w+)$/m.exec(file.text)?.[1];
  return !DOCUMENT_KINDS.some((known) => known === kind && !wanted(folderOf(file), known));
}

function declarationOf(file: SourceFile, source: Source): Declaration {
  const { kind } = source.parse(headerFormat);
  const name = source.at('metadata').at('name').value;
  return { folder: folderOf(file), kind, name: typeof name === 'string' ? name : '', source };
}

function checkPlace(declaration: Declaration, all: readonly Declaration[], heads: readonly Declaration[]): void {
  const { folder, kind, name, source } = declaration;
  const nameSource = source.at('metadata').at('name');
  const family = ({ kind, folder }: Declaration): string =>
    PROGRAM_KINDS.includes(kind) ? 'rows' : ['Effects', 'Fragment', 'Test'].includes(kind) ? `${kind} ${folder}` : kind;
  const first = all.find((other) => other.name === name && family(other) === family(declaration));
  if (name !== '' && first && first !== declaration) {
    nameSource.fail(`"${name}" is already declared at ${formatPosition(first.source.position)}. Rename or remove one.`);
  }
  if (kind === 'Controller' && name !== '' && name !== folder) {
    nameSource.fail(`A controller is named after its folder. Move this file into schema/${name}/, or rename it.`);
  }
  if (kind !== 'Resource' && !heads.some((head) => head.folder === folder)) {
    source.fail(`This ${kind} belongs to no controller. Put it in a folder of schema/ that has a Controller document.`);
  }
}
