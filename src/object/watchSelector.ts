import { type KubeObject, own } from './json.js';

/** Narrows a watch to the objects of one name, or with some labels. */
export interface WatchSelector {
  name: string | undefined;
  labels: Readonly<Record<string, string>>;
}

export function isSelected({ metadata }: KubeObject, selector: WatchSelector | undefined): boolean {
  return (
    (selector?.name ?? metadata.name) === metadata.name &&
    Object.entries(selector?.labels ?? {}).every(([key, value]) => own(metadata.labels, key) === value)
  );
}
