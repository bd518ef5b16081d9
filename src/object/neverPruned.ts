/** Annotations that tell Argo CD and Flux never to delete a CRD, because that would delete all its objects. */
export const NEVER_PRUNED = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};
