# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Guard
metadata: { name: self-registration }
description: Any bootstrap token may create a Machine. With a BMC in it, the controller would send a password to a URL of the holder's choice.
for: Machine
operations: [CREATE]
onError: deny
failurePolicy: Fail
facts:
  byHost: request.userInfo.?username.orValue("").startsWith("system:bootstrap:") || "system:bootstrappers" in request.userInfo.?groups.orValue([])
  hasBmc: object.?spec.pxe.redfish.hasValue()
rows:
  - { name: with-bmc, when: { byHost: true, hasBmc: true }, deny: A bootstrap token cannot create a Machine with spec.pxe.redfish. }
  - { name: by-others, when: { byHost: false }, allow: true }
  - { name: without-bmc, when: { hasBmc: false }, allow: true }
