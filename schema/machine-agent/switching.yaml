# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Fragment
metadata: { name: switching }
description: The part of a repave that needs only the host. Each stage is stored before it begins, and can be run again from its start.

facts:
  stage: { probe: journal.read, value: result.stage }
  down: { probe: journal.read, value: result.down }

groups:
  switch-slots:
    - name: switch
      when: { stage: Switching }
      do:
        - { call: journal.read, as: entry }
        - { call: slots.quiesce, with: { slot: "${entry.from}" } }
        - call: slots.stop
          with: { slot: "${entry.from}" }
          on: &turnBack
            HostFailed:
              - { call: journal.write, with: { stage: RollingBack, error: "${fault.message}" } }
        - { call: slots.start, with: { slot: "${entry.to}" }, on: *turnBack }
        - { call: slots.bringUp, with: { slot: "${entry.to}" }, on: *turnBack }
        - { call: journal.write, with: { stage: Retiring, down: false } }
        - decide: again
    - name: retire
      when: { stage: Retiring }
      do:
        - { call: journal.read, as: entry }
        - { call: slots.adopt, with: { slot: "${entry.to}" } }
        - { call: slots.remove, with: { slot: "${entry.from}" } }
        - { call: journal.write, with: { stage: Succeeded } }
        - decide: again
    - name: roll-back
      description: The new slot's files stay until the next try, for their logs.
      when: { stage: RollingBack }
      do:
        - { call: journal.read, as: entry }
        - { call: slots.stop, with: { slot: "${entry.to}" } }
        - { call: journal.write, with: { stage: Failed, down: true } }
        - run: revive

sequences:
  revive:
    - call: slots.active
      as: active
      cases:
        - { when: "!active.built", do: [{ call: journal.write, with: { down: false } }, decide: again] }
    - { call: slots.start, with: { slot: "${active.slot}" } }
    - { call: slots.bringUp, with: { slot: "${active.slot}" } }
    - { call: journal.write, with: { down: false } }
    - decide: again
