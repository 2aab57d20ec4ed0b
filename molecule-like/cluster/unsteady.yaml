# Pods that end, come and crash whatever provision does.
apiVersion: batch/v1
kind: Job
metadata:
  name: batch
spec:
  completions: 10000
  parallelism: 2
  template:
    metadata: { labels: { unsteady: job } }
    spec:
      restartPolicy: Never
      containers:
        - { name: main, image: "lab.invalid/busybox:1", imagePullPolicy: Never, command: [/bin/sleep, "20"] }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: crashing
spec:
  selector: { matchLabels: { unsteady: crashing } }
  template:
    metadata: { labels: { unsteady: crashing } }
    spec:
      containers:
        - name: main
          image: lab.invalid/busybox:1
          imagePullPolicy: Never
          command: [/bin/sh, -c, "sleep 8; exit 1"]
