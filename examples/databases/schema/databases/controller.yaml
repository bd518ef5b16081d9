# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: databases }
description: Gives each Database a managed database, and a Secret with its login.

constants:
  finalizer: example.com/database
  ownerKey: example.com/database-uid
  serialKey: example.com/password-serial
  issuedKey: example.com/password-issued-at

settings:
  endpoint: { description: The base URL of the provider's API., type: string, default: "" }
  tokenFile: { description: Holds its bearer token., type: string, default: /etc/provider/token }
  settleTime: { description: How long a request whose reply was lost can still take effect., type: duration, default: 2m }
  checkInterval: { description: How often a database and its Secret are looked at., type: duration, default: 1m }

mounts:
  - { secret: database-provider, path: /etc/provider }
---
# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: provider }
faults:
  Refused: { description: "The provider said no, and nothing changed.", retry: true }
methods:
  find:
    description: The database with this tag. The list has one item or none.
    readOnly: true
    deadline: 30s
    faults: [Refused]
    input: &tagged { type: object, required: [tag], properties: { tag: { type: string } } }
    output:
      type: array
      items:
        type: object
        required: [id, serial]
        properties:
          id: { type: string }
          serial: { description: It rises with each new password., type: integer }
  create:
    description: Makes a database, even if one has this tag already.
    <<: &changes { settle: "${settings.settleTime}", deadline: 30s, faults: [Refused] }
    input: *tagged
    output: &login
      type: object
      required: [id, serial, host, password]
      properties:
        id: { type: string }
        serial: { type: integer }
        host: { type: string }
        password: { description: It is never shown again., type: string, sensitive: true }
  resetPassword:
    description: Replaces the password.
    <<: *changes
    input: &identified { type: object, required: [id], properties: { id: { type: string } } }
    output: *login
  remove:
    description: Deletes the database, if it is there.
    <<: *changes
    input: *identified
