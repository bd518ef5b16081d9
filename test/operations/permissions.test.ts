import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { CRDS, eventually } from '../support/cluster.js';
import { SHORT_LEASE } from '../support/Replica.js';
import { useRig } from '../volume-ownership/Rig.js';

const rig = useRig();
const rbac = (kind: string) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: kind === 'Role',
});
/** Admission asks the authorizer for these in the course of another request, so no audit line can name them. */
const ASKED_BY_ADMISSION = ['delete csivolumeinfos', 'update persistentvolumes/finalizers'];

async function ourRoles() {
  const lists = await Promise.all(['Role', 'ClusterRole'].map((kind) => rig.client.list(rbac(kind))));
  return lists.flatMap(({ items }) => items).filter(({ metadata }) => metadata.name === 'interlock');
}

function audited() {
  const entries = readFileSync(rig.cluster.dev.info.auditLog, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  return entries.filter(({ user }) => user.username === 'system:serviceaccount:interlock-system:interlock');
}

test("by the API server's audit log, the derived RBAC is enough, and each verb in it is used", async () => {
  const { apiVersion, group, version, plural, kind } = rig.cluster.kind('Capabilities');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  await rig.client.create(CRDS, {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Cluster', names: { kind, plural }, versions },
  });
  const status = { supervisor: { supports_vm_owned_volumes: { activated: true } } };
  await eventually(() =>
    rig.client.create(rig.cluster.kind(kind), {
      apiVersion,
      kind,
      metadata: { name: 'supervisor-capabilities' },
      status,
    }),
  );
  const { info } = rig.cluster.dev;
  info.run = info.run.filter((word) => !word.startsWith('--feature-gates'));
  await rig.restart(...SHORT_LEASE);

  const volume = await rig.withCsi();
  await volume.planFault({ method: 'CnsUnregisterVolumeEx', fail: 'CnsFault', times: 2 });
  await volume.attach('vm-1');
  await volume.restsWithVm();
  await volume.detach();
  await volume.restsWithCsi();

  const granted = (await ourRoles()).flatMap(({ rules }) =>
    rules.flatMap(({ verbs, resources }) => verbs.map((verb) => `${verb} ${resources}`)),
  );
  await eventually(() => {
    const used = audited().map(
      ({ verb, objectRef: { resource, subresource } }) => `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
    );
    expect(new Set([...used, ...ASKED_BY_ADMISSION])).toEqual(new Set(granted));
  });
  expect(
    audited().filter(
      ({ annotations, responseStatus }) =>
        annotations['authorization.k8s.io/decision'] !== 'allow' || responseStatus.code === 403,
    ),
  ).toEqual([]);
});

test.each(ASKED_BY_ADMISSION)('without "%s" an owner reference is refused', async (permission) => {
  const [verb, resource] = permission.split(' ');
  const volume = await rig.withCsi();
  const role = (await ourRoles()).find(({ rules }) => rules.some(({ resources }) => resources[0] === resource));
  const without = role.rules.map((rule) => ({
    ...rule,
    verbs: rule.verbs.map((it) => (it === verb && rule.resources[0] === resource ? 'unused' : it)),
  }));
  await rig.client.patch(rbac(role.kind), role.metadata, { rules: without });
  await rig.quiesce();
  await volume.patch({ metadata: { ownerReferences: null } });
  await volume.fails('CSIManaged', /cannot set/);
  await rig.client.patch(rbac(role.kind), role.metadata, { rules: role.rules });
  await volume.restsWithCsi();
});
