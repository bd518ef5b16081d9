// What a node is made from. The field names are those of Unbounded's agent, and fields that we do not know are kept.
import { X509Certificate } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { MachineConfigurationVersion } from '../../../generated/resources/MachineConfigurationVersion.js';

const NAME = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';
const DOMAIN = '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*';
const LABEL_KEY = `(${DOMAIN}/)?${NAME}`;
const TAINT = new RegExp(
  `^(?<key>${LABEL_KEY})(=(?<value>${NAME})?)?:(?<effect>NoSchedule|PreferNoSchedule|NoExecute)$`,
);

function whole(pattern: string): RegExp {
  return new RegExp(`^(${pattern})$`);
}

function isCertificate(base64: string): boolean {
  try {
    return new X509Certificate(Buffer.from(base64, 'base64').toString()).raw.length > 0;
  } catch {
    return false;
  }
}

function urlOf(server: string): string {
  return server.includes('://') ? server : `https://${server}`;
}

export const nodeNameFormat = z.string().max(253).regex(whole(DOMAIN), 'expected a lower-case DNS name');
const token = z.string().regex(/^([a-z0-9]{6}\.[a-z0-9]{16})?$/, 'expected a bootstrap token, ID.SECRET');

export const configurationFormat = z.looseObject({
  MachineName: nodeNameFormat.max(63, 'it must fit in a label, so in 63 characters'),
  NodeName: z.union([z.literal(''), nodeNameFormat]).optional(),
  Cluster: z.looseObject({
    CaCertBase64: z.string().refine(isCertificate, 'expected a PEM certificate in base64'),
    ClusterDNS: z.union([z.ipv4(), z.ipv6()], 'expected an IP address'),
    Version: z.string(),
  }),
  Kubelet: z
    .looseObject({
      ApiServer: z.string().refine((it) => URL.parse(urlOf(it))?.protocol === 'https:', 'expected an https URL'),
      BootstrapToken: token.optional(),
      Auth: z.looseObject({ BootstrapToken: token.optional() }).nullish(),
      Labels: z.record(z.string(), z.string()).nullish(),
      RegisterWithTaints: z.array(z.string()).nullish(),
    })
    .refine((it) => Boolean(it.Auth?.BootstrapToken || it.BootstrapToken), 'it has no BootstrapToken'),
  OCIImage: z.string().optional(),
});

export type Configuration = z.infer<typeof configurationFormat>;

/** What matters of a configuration, spelt in one way. */
export interface NodeSpec {
  version: string;
  image: string;
  cluster: { server: string; ca: string; token: string };
  dns: string;
  labels: Record<string, string>;
  taints: string[];
}

export function specOf({ Cluster, Kubelet, OCIImage = '' }: Configuration): NodeSpec {
  return {
    version: Cluster.Version.replace(/^v?/, 'v'),
    image: OCIImage,
    cluster: {
      server: urlOf(Kubelet.ApiServer),
      ca: Buffer.from(Cluster.CaCertBase64, 'base64').toString(),
      token: Kubelet.Auth?.BootstrapToken || (Kubelet.BootstrapToken ?? ''),
    },
    dns: Cluster.ClusterDNS,
    labels: { ...Kubelet.Labels },
    taints: [...new Set(Kubelet.RegisterWithTaints?.map((taint) => taint.replace('=:', ':')))].sort(),
  };
}

export function isSameNode(one: Configuration, other: Configuration): boolean {
  return isDeepStrictEqual(specOf(one), specOf(other));
}

function taintAsText(taint: unknown): string {
  const { data } = z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }).safeParse(taint);
  if (data) return `${data.key}${data.value ? `=${data.value}` : ''}:${data.effect}`;
  return typeof taint === 'string' ? taint : JSON.stringify(taint);
}

/** Each field of the template that is not empty replaces the applied one. */
export function overlaid(applied: Configuration, { spec }: MachineConfigurationVersion): Configuration {
  const { kubernetes: { version, nodeLabels = {}, registerWithTaints = [] } = {}, agent } = spec.template;
  return {
    ...applied,
    Cluster: { ...applied.Cluster, ...(version && { Version: version }) },
    Kubelet: {
      ...applied.Kubelet,
      ...(Object.keys(nodeLabels).length > 0 && { Labels: nodeLabels }),
      ...(registerWithTaints.length > 0 && { RegisterWithTaints: registerWithTaints.map(taintAsText) }),
    },
    ...(agent?.image && { OCIImage: agent.image }),
  };
}

export function parseTaint(text: string): Record<string, string | undefined> {
  const { groups } = TAINT.exec(text) ?? {};
  if (!groups) throw new Error(`${JSON.stringify(text)} is not a taint, KEY[=VALUE]:EFFECT`);
  return groups;
}

/** The version goes into a URL and the labels into a unit file. What passes here means nothing special in either. */
export function checkSpec({ version, image, labels, taints }: NodeSpec): void {
  if (!/^v\d+\.\d+\.\d+([-+][-+.0-9A-Za-z]+)?$/.test(version))
    throw new Error(`${JSON.stringify(version)} is not a Kubernetes version, such as v1.34.3`);
  if (!image) throw new Error('neither the template nor the applied configuration names an image');
  for (const [key, value] of Object.entries(labels)) {
    if (!whole(LABEL_KEY).test(key) || !whole(`${NAME}|`).test(value))
      throw new Error(`${JSON.stringify(`${key}=${value}`)} is not a valid label`);
  }
  taints.forEach(parseTaint);
}
