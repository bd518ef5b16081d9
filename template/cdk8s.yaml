language: typescript
app: node node_modules/kube-interlock/bin/interlock.js synth
output: dist/manifests
