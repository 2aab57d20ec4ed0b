apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      hostNetwork: true
      enableServiceLinks: false
      containers:
        - name: main
          image: lab.invalid/busybox:1
          imagePullPolicy: Never
          command: [/bin/sh, -c, "trap exit TERM; sleep 2147483647 & wait", lab-web]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec:
  minAvailable: 1
  selector: { matchLabels: { app: web } }
