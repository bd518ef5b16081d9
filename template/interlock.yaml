# yaml-language-server: $schema=generated/installation.schema.json
# What `npx cdk8s synth` installs.
name: PROJECT
image: localhost/PROJECT:dev
settings:
  buckets.endpoint: https://store.example.com
