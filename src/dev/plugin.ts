import type { KubeClient } from '../kube/KubeClient.js';
import type { ApiResource } from '../object/ApiResource.js';

export interface DevContext {
  /** A fresh folder for this controller. */
  dir: string;
  /** With admin rights. */
  client: Pick<KubeClient, 'get' | 'list' | 'create' | 'patch' | 'apply' | 'delete'>;
  /** For a stand-in that connects by itself. `ca` is PEM. */
  apiServer: { url: string; ca: string };
  /** A kind that `schema/` declares. */
  resource: (kind: string) => ApiResource & { namespace: string | undefined };
  /** What the plugin of a controller in `needs` has started. */
  needed: (controller: string) => StandIns;
  /** On 127.0.0.1. */
  freePort: () => Promise<number>;
  /** Starts a process that ends with the session. */
  spawn: (name: string, argv: readonly string[]) => void;
  /**
   * Calls `work` for each object of a kind, at first and whenever it changes, one at a time, and again after a failure.
   * It is for stand-ins of other people's controllers.
   */
  onEach: <TObject>(kind: string, work: (object: TObject) => Promise<void>) => void;
  /** Aborts when the session ends. */
  signal: AbortSignal;
}

export interface Demo {
  say: (line: string) => void;
  /** Ends the controller with SIGKILL. */
  kill: () => Promise<void>;
  /** Starts it again, and waits until it is ready. */
  restart: () => Promise<void>;
}

export interface StandIns {
  /** For this controller, as `--set` takes them. */
  settings?: Record<string, string>;
  featureGates?: Record<string, boolean>;
  /** Further keys of `dev.json`. */
  addresses?: Record<string, string>;
  /** Lines of shell for the user to try. */
  tour?: readonly string[];
  /** Rejects unless it observes everything that it sets out to show. */
  demo?: (demo: Demo) => Promise<void>;
}

/** The default export of `src/controllers/<name>/dev/index.ts`: the controller's surroundings on a developer's machine. */
export interface DevPlugin {
  /** Other controllers whose stand-ins these rest on. They start first, whether or not that controller runs. */
  needs?: readonly string[];
  /** Its stand-ins would disturb a real cluster, so `dev --kubeconfig` refuses it. Any with `standInKinds` is such. */
  needsOwnCluster?: boolean;
  /** External custom kinds to install, as CRDs that accept anything. */
  standInKinds?: readonly string[];
  /** As in `interlock.yaml`, for those that the RBAC depends on. */
  settings?: Record<string, string>;
  start: (context: DevContext) => Promise<StandIns>;
}
