import { commaList } from '../api/flags/options.js';
import { runFlagsFor } from '../dev/workspace.js';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import type { ConfigurationFlags } from '../project/configuration.js';

/** If the cluster is one of `interlock dev`, adds the flags that its controller runs with. The given ones win. */
export function withDevFlags<TFlags extends ConfigurationFlags & KubeconfigFlags>(given: TFlags): TFlags {
  const dev = runFlagsFor(given);
  return {
    ...given,
    fake: dev('--fake').flatMap(commaList),
    fakeDir: dev('--fake-dir')[0],
    set: [...dev('--set'), ...(given.set ?? [])],
    featureGates: [...dev('--feature-gates'), ...(given.featureGates ?? [])],
  };
}
