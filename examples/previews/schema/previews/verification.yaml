# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Verification
metadata: { name: previews }

reads:
  preview: { kind: Preview, namespace: team, name: p }
  deployments: { kind: Deployment }
  services: { kind: Service }
  team: { kind: Namespace, name: team }
  quotas: { kind: ResourceQuota }
  wanted: 'preview == null || preview.status.conditions[0].reason == "Expired" ? [] : preview.spec.components'

atRest:
  deployments-follow-the-spec: >-
    size(deployments) == size(wanted)
    && wanted.all(c, deployments.exists(d, d.metadata.name == "p-" + c.name && d.spec.replicas == c.replicas))
  services-follow-the-spec: size(services) == size(wanted.filter(c, has(c.port)))
  quota-follows-the-label: team == null || (size(quotas) == 1) == has(team.metadata.labels)

moves:
  swap: { says: Someone replaces the component, do: [{ object: preview, patch: { spec: { components: [{ name: other, image: b }] } } }] }
  scale: { says: Someone scales a Deployment, forEach: deployments, as: one, do: [{ object: one, patch: { spec: { replicas: 5 } } }] }
  delete-service: { says: Someone deletes a Service, forEach: services, as: one, do: [delete: one] }
  unlabel: { says: Someone removes the limit, do: [{ object: team, patch: { metadata: { labels: { example.com/max-previews: null } } } }] }

scenarios:
  - name: drift
    objects: [&preview { kind: Preview, metadata: { namespace: team, name: p }, spec: { components: [{ name: web, image: a, port: 80 }] } }]
    moves: [swap, scale, delete-service]
    bounds: { faults: 1, edits: 2, deadlines: 0 }
  - name: expiry
    objects: [*preview]
    bounds: { faults: 1, edits: 0, deadlines: 1 }
  - name: nothing-to-run
    objects:
      - { <<: *preview, spec: { components: [] } }
      - { <<: *preview, metadata: { namespace: team, name: leaving, finalizers: [foregroundDeletion], deletionTimestamp: "2029-01-01T00:00:00Z" } }
    bounds: { faults: 0, edits: 0 }
  - name: quota
    objects: [{ kind: Namespace, metadata: { name: team, labels: { example.com/max-previews: "3" } } }]
    moves: [unlabel]
    bounds: { faults: 1, edits: 1 }
