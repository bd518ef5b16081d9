/**
 * The strongly connected components that have no way out: where a fair run ends up for good.
 * Tarjan's algorithm, without recursion. Each component is in ascending order.
 */
export function bottomComponents(successors: readonly (readonly number[])[]): number[][] {
  const order = new Int32Array(successors.length);
  const low = new Int32Array(successors.length);
  const component = new Int32Array(successors.length).fill(-1);
  const open: number[] = [];
  const bottoms: number[][] = [];
  let visited = 0;
  const enter = (node: number): { node: number; next: number } => {
    order[node] = low[node] = visited += 1;
    open.push(node);
    return { node, next: 0 };
  };
  const lower = (node: number, to: number = 0): void => void (low[node] = Math.min(low[node] ?? 0, to));
  const close = (root: number): void => {
    const members = open.splice(open.lastIndexOf(root));
    for (const member of members) component[member] = root;
    if (members.every((member) => successors[member]?.every((to) => component[to] === root)))
      bottoms.push(members.sort((a, b) => a - b));
  };
  for (let start = 0; start < successors.length; start += 1) {
    const path = order[start] === 0 ? [enter(start)] : [];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const to = successors[top.node]?.[top.next++];
      if (to === undefined) {
        path.pop();
        if (low[top.node] === order[top.node]) close(top.node);
        else lower(path.at(-1)?.node ?? 0, low[top.node]);
      } else if (order[to] === 0) path.push(enter(to));
      else if (component[to] === -1) lower(top.node, order[to]);
    }
  }
  return bottoms.sort((a, b) => (a[0] ?? 0) - (b[0] ?? 0));
}
