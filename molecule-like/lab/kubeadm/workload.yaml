apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: web } }
          matchLabelKeys: [pod-template-hash]
      securityContext:
        sysctls: [{ name: net.core.somaxconn, value: "1024" }]
      containers:
        - name: main
          image: lab.invalid/busybox:1
          imagePullPolicy: Never
          command: [/bin/sh, -c, "trap exit TERM; echo serving; /bin/busybox httpd -f -p 8080 & wait $!"]
          readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 2 }
          resources:
            requests: { cpu: 200m, memory: 64Mi }
            limits: { memory: 64Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app: web } }
---
# It stands for kube-proxy and the network's agent, which no drain moves.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector: { matchLabels: { app: agent } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{ operator: Exists }]
      containers:
        - { name: main, image: "lab.invalid/busybox:1", imagePullPolicy: Never }
