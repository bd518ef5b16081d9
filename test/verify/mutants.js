// Prints each mutant of a controller's steps with what caught it. It runs outside Jest, whose sandbox slows the search.
import { parseDocument } from 'yaml';
import { PACKAGE_ROOT, readSchemaFiles } from '../../dist/lib/src/project/loadProject.js';
import { compileProject } from '../../dist/lib/src/table/compile/compileProject.js';
import { verify } from '../../dist/lib/src/verify/verify.js';

const [name, place, ...harmless] = process.argv.slice(2);
/** A mutant that survives costs a whole search, and one with faults takes far longer. */
const FAULTS_FOR_HARMLESS = Number(process.env.HARMLESS_FAULTS ?? 0);
const { default: model } = await import(`../../dist/lib/src/controllers/${name}/model.js`);
// The other controllers would take five times as long to compile, for each mutant.
const files = readSchemaFiles(PACKAGE_ROOT).filter(({ place }) => [name, 'kubernetes'].includes(place.split('/')[0]));
const file = files.find((candidate) => candidate.place === `${name}/${place}`);

function titleOf(step) {
  const [[verb, value]] = Object.entries(step).filter(([key]) => key !== 'owner');
  return [verb, typeof value === 'string' && verb !== 'fail' ? value.replace(/[${}]/g, '') : ''].join(' ').trim();
}

/** Every list of steps, with its path and the row or sequence that it is in. */
function stepLists(table) {
  const lists = [];
  const walk = (value, path, owner) => {
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(value) && (['do', 'onFault'].includes(path.at(-1)) || path.at(-2) === 'sequences')) {
      lists.push({ path, steps: value, owner: path.at(-1) === 'do' ? owner : path.at(-1) });
    }
    for (const [key, child] of Object.entries(value))
      walk(
        child,
        [...path, key],
        path.at(-2) === 'rows' ? (value.name ?? owner) : path.at(-2) === 'sequences' ? path.at(-1) : owner,
      );
  };
  walk(table, [], '');
  return lists;
}

function withFaults({ verification }, faults) {
  return verification.scenarios.map((scenario) => ({
    ...scenario,
    bounds: { ...scenario.bounds, faults: Math.min(scenario.bounds.faults, faults) },
  }));
}

// The table itself must pass, which shipped.slow.ts shows with faults too. Its smallest scenarios then go first, as most mutants fail early.
const original = compileProject(files);
const baseline = verify(original, original.controllers.get(name), model, {
  scenarios: withFaults(original.controllers.get(name), 0),
});
if (!baseline.passed) throw new Error(`${name} fails with no mutation`);
const sizes = baseline.scenarios.toSorted((a, b) => a.states - b.states);

function catcherOf(text, faults) {
  let project;
  try {
    project = compileProject(files.map((other) => (other === file ? { ...file, text } : other)));
  } catch (error) {
    if (error.problems) return 'check';
    throw error;
  }
  const controller = project.controllers.get(name);
  // Most mutants fail with no fault at all, which is by far the cheaper search.
  const scenarios = [...new Set([0, faults])].flatMap((bound) =>
    sizes.map(({ scenario }) => withFaults(controller, bound).find((other) => other.name === scenario)),
  );
  const { scenarios: results } = verify(project, controller, model, { scenarios, firstOnly: true, maxStates: 200_000 });
  const [finding] = results.flatMap(({ findings }) => findings);
  return finding && finding.kind !== 'cut-off' ? `verify: ${finding.kind} ${finding.name}` : null;
}

const table = JSON.parse(JSON.stringify(parseDocument(file.text).toJS()));
const results = {};
for (const { path, steps, owner } of stepLists(table)) {
  const mutants = steps.flatMap((step, index) => [
    [`drop ${index + 1} (${titleOf(step)})`, steps.toSpliced(index, 1)],
    ...(index > 0
      ? [
          [
            `swap ${index} and ${index + 1} (${titleOf(steps[index - 1])}, ${titleOf(step)})`,
            steps.toSpliced(index - 1, 2, step, steps[index - 1]),
          ],
        ]
      : []),
  ]);
  for (const [title, mutated] of mutants) {
    const copy = JSON.parse(JSON.stringify(table));
    const parent = path.slice(0, -1).reduce((value, key) => value[key], copy);
    // With its only step gone a row is idle, which is well formed.
    if (mutated.length === 0 && parent.name) Object.assign(parent, { do: undefined, idle: true });
    else parent[path.at(-1)] = mutated.length === 0 && path.at(-1) === 'onFault' ? undefined : mutated;
    const mutant = `${owner}${path.includes('cases') ? ' case' : ''}: ${title}`;
    results[mutant] = catcherOf(JSON.stringify(copy), harmless.includes(mutant) ? FAULTS_FOR_HARMLESS : 1);
  }
}
console.log(JSON.stringify(results, null, 2));
