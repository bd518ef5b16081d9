// Functions, macros and namespaces that the API server's CEL has and ours lacks.
const CALLS =
  'isURL url isIP ip isCIDR cidr isSemver semver isQuantity isInteger asApproximateFloat sign add sub isSorted sum min max indexOf lastIndexOf ' +
  'find findAll charAt replace reverse format quote distinct flatten slice sort sortBy first last optMap optFlatMap ' +
  'transformList transformMap transformMapEntry existsOne';
const SERVER_ONLY = new RegExp(
  String.raw`\b(${CALLS.replaceAll(' ', '|')})\(|\b(sets|format|ip|lists|strings)\.\w+\(|\.(all|exists)\(\w+,\s*\w+,|optional\.ofNonZeroValue`,
);

/** Whether a CRD's rule uses something that only the API server can type or evaluate. */
export function needsTheServer(rule: string): boolean {
  return SERVER_ONLY.test(rule);
}
