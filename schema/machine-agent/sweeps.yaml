# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Sweep
metadata: { name: registration }
description: Creates the host's Machine if there is none. It runs only at start, so a Machine that is deleted stays so until then.
list: { call: slots.hosts }
key: ${machineName}
subject: { kind: Machine, name: "${machineName}" }
facts:
  registered: self != null
rows:
  - { name: registered, when: { registered: true }, idle: true }
  - name: register
    when: { registered: false }
    do:
      - create:
          kind: Machine
          metadata: { name: "${machineName}" }
          spec: { kubernetes: { bootstrapTokenRef: { name: "${item.tokenSecret}" }, nodeRef: { name: "${nodeName}" } } }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Sweep
metadata: { name: host-recovery }
description: Sees to it that one slot runs, though the Machine or the operation that began the work is gone.
every: ${settings.checkInterval}
list: { call: slots.hosts }
key: ${machineName}
subject: { kind: Machine, name: "${machineName}" }
uses: [switching]
rows:
  - include: switch-slots
  - { name: revive, when: { down: true }, do: [run: revive] }
  - { name: at-rest, when: { down: false }, idle: true }
