import { formatPosition } from '../../source/problem.js';
import type { Source } from '../../source/Source.js';

type Section = 'reads' | 'facts' | 'sequences' | 'groups';

/** A table, guard or sweep together with the fragments that it `uses`, which count as written before it. */
export class Parts {
  readonly #documents: readonly Source[];

  constructor(
    readonly main: Source,
    fragments: ReadonlyMap<string, Source>,
  ) {
    const used = main
      .at('uses')
      .items()
      .map((name) => name.lookUp('fragment', fragments));
    this.#documents = [...new Set(used), main];
  }

  get onFault(): Source | undefined {
    return this.#documents.map((document) => document.at('onFault')).findLast(({ present }) => present);
  }

  entries(section: Section): [string, Source][] {
    const all = new Map<string, Source>();
    for (const [name, source] of this.#documents.flatMap((document) => document.at(section).entries())) {
      const first = all.get(name);
      if (first) source.failAtKey(`"${name}" is already declared at ${formatPosition(first.keyPosition)}. Rename one.`);
      all.set(name, source);
    }
    return [...all];
  }
}
