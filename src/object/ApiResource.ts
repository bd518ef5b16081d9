/** Enough to reach a kind on the API server. */
export interface ApiResource {
  kind: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}
