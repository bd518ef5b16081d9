import type { Endpoint } from '../Endpoint.js';
import { credentialsOf } from './credentials.js';
import { ExecPlugin } from './ExecPlugin.js';
import { type KubeconfigFlags, contextIn, filesFor, readKubeconfigs } from './kubeconfig.js';
import { podEndpoint } from './podEndpoint.js';
import { proxyFor } from './proxy.js';

export interface EndpointOptions extends KubeconfigFlags {
  /** As controllers do, take the pod's service account ahead of `~/.kube/config`. */
  podFirst?: boolean;
}

/** The cluster that kubectl would use: `--kubeconfig`, else `$KUBECONFIG` or `~/.kube/config`, else the pod's own. */
export function loadEndpoint(options: EndpointOptions, env: NodeJS.ProcessEnv = process.env): Endpoint {
  const mayUsePod = Boolean(env.KUBERNETES_SERVICE_HOST) && !options.kubeconfig && !options.context;
  if (mayUsePod && options.podFirst && !env.KUBECONFIG) return podEndpoint(env);
  const files = filesFor(options, env);
  const config = readKubeconfigs(files);
  if (mayUsePod && !config.currentContext) return podEndpoint(env);
  let context = contextIn(config, options.context);
  const { name, server, namespace, cluster } = context;
  const plugin = new ExecPlugin(env);
  return {
    server,
    namespace,
    proxy: proxyFor(server, cluster['proxy-url'], env),
    credentials: async (signal) => {
      // The files may have changed. What they hold for another context or server must never go to this one.
      const now = contextIn(readKubeconfigs(files), name);
      if (now.server.href === server.href) context = now;
      return credentialsOf(context, plugin, signal);
    },
  };
}
