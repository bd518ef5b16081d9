apiVersion: example.com/v1
kind: Database
metadata: { name: orders }
spec: { secretName: orders-login, rotateEvery: 720h, deletionPolicy: Delete }
