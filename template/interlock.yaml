# yaml-language-server: $schema=generated/installation.schema.json
# What `npx cdk8s synth` installs.
name: project-name
image: localhost/project-name:dev
settings:
  buckets.endpoint: https://store.example.com
