language: typescript
app: node scripts/prepare.js && node bin/interlock.js synth
output: dist/manifests
