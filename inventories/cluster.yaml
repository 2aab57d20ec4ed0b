# yaml-language-server: $schema=../schema/inventory.schema.json
# A kubeadm cluster: shared defaults, a group for each role, and one host that differs.
version: 1
name: production
defaults:
  ssh: { user: ops }
  cgroup: { driver: systemd }
  kubelet:
    config:
      shutdownGracePeriod: 5m
      shutdownGracePeriodCriticalPods: 30s
      containerLogMaxSize: 50Mi
      evictionHard:
        memory.available: 500Mi # the node's other thresholds stay
    unit:
      Service: { LimitNOFILE: 1048576 }
groups:
  control-plane:
    hosts: ["cp[1:3].example.net"]
    kubelet:
      config:
        systemReserved: { cpu: 500m, memory: 1Gi }
  workers:
    hosts: ["worker[01:12].example.net"]
    kubelet:
      config:
        maxPods: 200
        serializeImagePulls: false
        maxParallelImagePulls: 5
hosts:
  worker12.example.net:
    ssh: { host: 198.51.100.12, port: 2222 }
    kubelet:
      config: { maxPods: 60 }
      flags: { v: 4 }
