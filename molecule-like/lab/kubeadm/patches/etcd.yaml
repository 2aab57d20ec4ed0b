# Debian's etcd is older than /livez and /readyz, which kubeadm's probes ask for.
spec:
  containers:
    - name: etcd
      startupProbe: { httpGet: { path: /health } }
      livenessProbe: { httpGet: { path: /health } }
      readinessProbe: { httpGet: { path: /health } }
