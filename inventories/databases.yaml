# yaml-language-server: $schema=../schema/inventory.schema.json
# Database nodes with pinned CPUs, which stop their pods in order of priority.
version: 1
name: storage
defaults:
  ssh: { user: ops }
  cgroup: { driver: systemd }
  kubelet:
    config:
      shutdownGracePeriod: 1m
groups:
  general:
    hosts: ["node[1:4].example.net"]
  databases:
    hosts: ["db-[a:c].example.net"]
    timeouts: { verify: 5m }
    verify:
      commands: # as root on the node, after the canary pod; one that fails undoes the run
        - mountpoint --quiet /var/lib/databases
    kubelet:
      config:
        cpuManagerPolicy: static
        reservedSystemCPUs: "0-1"
        topologyManagerPolicy: single-numa-node
        shutdownGracePeriod: null # the kubelet takes this or the list below, never both
        shutdownGracePeriodByPodPriority:
          - { priority: 2000000000, shutdownGracePeriodSeconds: 20 }
          - { priority: 100000, shutdownGracePeriodSeconds: 240 }
          - { priority: 0, shutdownGracePeriodSeconds: 40 }
