import type { Position } from '../../source/problem.js';
import type { Finding } from '../search/Search.js';
import { ASSUMPTIONS, type Report, type ScenarioResult } from '../verify.js';

function lineOf({ file, line }: Position): string {
  return `${file}:${line}`;
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString('en-US')} ${noun}${number === 1 ? '' : 's'}`;
}

export function formatFinding({ message, position, story }: Finding): string {
  const steps = story.map(({ text, source, position: at }, index) => {
    const origin = [source, at && lineOf(at)].filter(Boolean).join(', ');
    return `  ${String(index + 1).padStart(2)}. ${text}${origin ? `\n        ${origin}` : ''}`;
  });
  return [`${position ? `${lineOf(position)}: ` : ''}${message}.`, ...steps].join('\n');
}

/** `told` holds the findings whose story has been printed; later scenarios only name them. */
export function formatResult(
  { scenario, bounds, states, waives, tables, findings }: ScenarioResult,
  told: Set<string>,
): string {
  const limits = `${count(bounds.faults, 'fault')}, ${count(bounds.edits, 'edit')}, ${count(bounds.deadlines, 'deadline')}`;
  const verdict = findings.length === 0 ? 'ok' : count(findings.length, 'finding');
  const stories = findings.map((finding) =>
    told.size < told.add(finding.message).size ? `\n${formatFinding(finding)}\n` : `  as above: ${finding.message}`,
  );
  const waived = Object.entries(waives).map(([name, reason]) => `  does not check ${name}: ${reason}`);
  const only = tables ? [`  runs only the tables ${tables.join(', ')}`] : [];
  return [`${scenario}: ${verdict} (up to ${limits}; ${count(states, 'state')})`, ...only, ...waived, ...stories].join(
    '\n',
  );
}

export function formatEnding({ controller, scenarios, unreached, passed }: Report): string {
  const states = count(
    scenarios.reduce((sum, result) => sum + result.states, 0),
    'state',
  );
  const findings = new Set(
    [...scenarios.flatMap((result) => result.findings), ...(unreached ?? [])].map(({ message }) => message),
  );
  const rows = unreached
    ? unreached.map(formatFinding)
    : ['Unreached rows are reported only after a whole search of every scenario with its own bounds.'];
  const verdict = passed
    ? `${controller} passes within these bounds: ${states}.`
    : `${controller} fails: ${count(findings.size, 'finding')} in ${states}.`;
  return [...rows, '', 'Assumed:', ...ASSUMPTIONS.map((assumption) => `- ${assumption}`), '', verdict].join('\n');
}
