apiVersion: example.com/v1
kind: Preview
metadata: { name: redesign }
spec:
  lifetime: 8h
  components:
    - { name: web, image: registry.example.com/web:redesign, port: 8080 }
    - { name: worker, image: registry.example.com/worker:redesign }
