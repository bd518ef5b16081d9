import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { existsSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { PACKAGE_ROOT, builtInKinds, loadProject } from '../../src/project/loadProject.js';
import { NEVER_PRUNED } from '../../src/object/neverPruned.js';
import { scratchFolder } from '../support/cluster.js';
import { INTERLOCK, start } from '../support/interlock.js';

const UPSTREAM = process.env.UPSTREAM_CRDS ?? join(PACKAGE_ROOT, '..', 'shared', 'upstream-crds');

const WIDGETS = parse(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
  labels: { team: tools }
  annotations: { example.com/note: kept }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, listKind: Widgets, plural: widgets, singular: one-widget, shortNames: [wd], categories: [all] }
  conversion: { strategy: Webhook, webhook: { conversionReviewVersions: [v1], clientConfig: { url: "https://example.com" } } }
  versions:
    - name: v1alpha1
      served: false
      storage: true
      deprecated: true
      deprecationWarning: Use v1.
      schema: { openAPIV3Schema: { x-kubernetes-preserve-unknown-fields: true } }
    - name: v1
      served: true
      storage: false
      subresources: { status: {}, scale: { specReplicasPath: .spec.size, statusReplicasPath: .status.size } }
      selectableFields: [{ jsonPath: .spec.mode }]
      additionalPrinterColumns: [{ name: Size, type: integer, format: int32, jsonPath: .spec.size, priority: 1 }]
      schema:
        openAPIV3Schema:
          description: "Text with */ and \${this}, over\\n  two lines. "
          type: object
          required: [metadata, spec]
          properties:
            metadata: { type: object, properties: { name: { type: string, maxLength: 10 } } }
            status: { type: object, properties: { size: { type: integer } } }
            spec:
              type: object
              default: {}
              externalDocs: { url: "https://example.com" }
              x-kubernetes-validations: [{ rule: "!has(self.size) || self.size < 10", messageExpression: '"big"', fieldPath: .size }]
              properties:
                size: { type: integer, nullable: true, maximum: 100 }
                mode: { type: string, enum: ["on", "no", "0644", "0o7", "1e3", "2020-01-01", "=", "<<", ""], default: "on" }
                port: { anyOf: [{ type: integer }, { type: string }], x-kubernetes-int-or-string: true }
                free: { type: object, additionalProperties: true }
                tags: { type: object, required: [a], additionalProperties: { type: string }, x-kubernetes-map-type: atomic }
                inner: { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
                x.y/z: { type: array, items: { type: string }, x-kubernetes-list-type: set, default: [] }
                "on": { type: boolean }
`);
const gadgets = {
  ...WIDGETS,
  metadata: { name: 'gadgets.example.com' },
  spec: { ...WIDGETS.spec, names: { kind: 'Gadget', plural: 'gadgets' } },
};

let scratch;
beforeEach(() => void (scratch = scratchFolder()));
afterEach(() => scratch.remove());

const write = (name: string, text: string) => (writeFileSync(join(scratch.path, name), text), name);
function run(args: string[], input = '') {
  const { child, ended } = start([...INTERLOCK, ...args, '--project=.'], { cwd: scratch.path });
  child.stdin.end(input);
  return ended;
}

async function succeeds(...args: string[]) {
  expect(await run(args)).toMatchObject({ status: 0, stderr: '' });
}

/** What the API server makes of a CRD. */
function meaningOf({ metadata, spec }) {
  const { kind } = spec.names;
  const versions = spec.versions.map(({ schema: { openAPIV3Schema: root }, subresources = {}, ...version }) => {
    const properties = Object.entries(root.properties ?? {}).filter(
      ([name, { properties }]) => properties || !/^(apiVersion|kind|metadata)$/.test(name),
    );
    return [version.name, { ...version, subresources, root: { ...root, properties: Object.fromEntries(properties) } }];
  });
  return {
    ...spec,
    tags: [metadata.name, metadata.labels, { ...NEVER_PRUNED, ...metadata.annotations }],
    names: { singular: kind.toLowerCase(), listKind: `${kind}List`, ...spec.names },
    versions: Object.fromEntries(versions),
  };
}

async function expectRoundTrip(originals) {
  await Promise.all(['check', 'codegen', 'synth'].map((command) => succeeds(command)));
  const text = readFileSync(join(scratch.path, 'dist/manifests/crds.k8s.yaml'), 'utf8');
  const inOrder = (crds) => crds.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name)).map(meaningOf);
  expect(inOrder(parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS()))).toEqual(
    inOrder(originals),
  );
  await expectTypesToCompile();
}

async function expectTypesToCompile() {
  const paths = { 'kube-interlock': [join(PACKAGE_ROOT, 'dist/lib/src/index.d.ts')] };
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(scratch.path, 'node_modules'));
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: 'preserve',
    types: ['node'],
    paths,
  };
  write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['generated/resources'] }));
  expect(await start([process.execPath, 'node_modules/typescript/bin/tsc'], { cwd: scratch.path }).ended).toMatchObject(
    { status: 0, stdout: '' },
  );
}

(existsSync(UPSTREAM) ? test : test.skip)(
  "other projects' CRDs come back with the same meaning (needs UPSTREAM_CRDS)",
  async () => {
    const files = readdirSync(UPSTREAM).flatMap((name) => (name.endsWith('.yaml') ? [join(UPSTREAM, name)] : []));
    await succeeds('import', ...files);
    await expectRoundTrip(
      files.flatMap((file) =>
        parseAllDocuments(readFileSync(file, 'utf8')).flatMap((document) => document.toJS() ?? []),
      ),
    );
  },
);

test('a List from kubectl comes back with the same meaning, whatever its CRDs use', async () => {
  const served = ({ metadata, ...crd }) => {
    const annotations = { ...metadata.annotations, 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
    return {
      ...crd,
      metadata: { ...metadata, annotations, uid: 'u', resourceVersion: '1' },
      status: { storedVersions: ['v1'] },
    };
  };
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [WIDGETS, gadgets].map(served) });
  expect((await run(['import', '-'], list)).stdout).toBe(
    'schema/example.com/widgets.yaml: Widget\nschema/example.com/gadgets.yaml: Gadget\n',
  );
  expect(loadProject(scratch.path).resources.get('Widget').apiVersion).toBe('example.com/v1');
  await expectRoundTrip([WIDGETS, gadgets]);
});

test("someone else's kind is typed and never installed, like every kind that is built in", async () => {
  const documents = [WIDGETS, { apiVersion: 'v1', kind: 'Namespace' }].map((it) => stringify(it, { version: '1.1' }));
  const file = write('bundle.yml', `\ufeff# A bundle\n---\n${documents.join('---\n')}`.replaceAll('\n', '\r\n'));
  expect(await run(['import', '--external', '--into=theirs', file])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('left out 1'),
  });
  const allows = Object.fromEntries(Object.keys(builtInKinds().kinds).map((kind) => [kind, ['get']]));
  const roles = { all: { description: 'Names every kind.', allows } };
  write(
    'schema/theirs/all.yaml',
    stringify({ apiVersion: 'interlock.dev/v1alpha1', kind: 'Controller', metadata: { name: 'theirs' }, roles }),
  );
  await Promise.all([succeeds('codegen'), succeeds('synth')]);
  expect(readFileSync(join(scratch.path, 'dist/manifests/crds.k8s.yaml'), 'utf8')).not.toContain('Widget');
  expect(readdirSync(join(scratch.path, 'generated/resources'))).toEqual(
    expect.arrayContaining(['Widget.ts', 'CronJob.ts', 'Ingress.ts']),
  );
  await expectTypesToCompile();
});

test('a faulty import names the cause and writes nothing, and none replaces a file unasked', async () => {
  const [good, other] = [write('good.json', JSON.stringify(WIDGETS)), write('other.json', JSON.stringify(gadgets))];
  const faulty = {
    'only apiextensions.k8s.io/v1': [
      good,
      write('old.json', JSON.stringify({ ...gadgets, apiVersion: 'apiextensions.k8s.io/v1beta1' })),
    ],
    'Unknown key "typo"': [good, write('typo.json', JSON.stringify(gadgets).replace('"nullable"', '"typo"'))],
    'beyond 2^53': [write('big.json', JSON.stringify(gadgets).replace('"maximum":100', '"default":9007199254740993'))],
    'holds no CustomResourceDefinition': [write('empty.yaml', '')],
    'is declared at good.json': [good, good],
    'does not serve v2': [good, '--use-version=v2'],
  };
  for (const [cause, args] of Object.entries(faulty))
    expect(await run(['import', ...args])).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
  expect(existsSync(join(scratch.path, 'schema'))).toBe(false);
  await succeeds('import', good);
  expect((await run(['import', other, good])).stderr).toContain('Pass --force');
  expect(readdirSync(join(scratch.path, 'schema/example.com'))).toEqual(['widgets.yaml']);
  await succeeds('import', '--force', other, good);
});
