# yaml-language-server: $schema=../schema/inventory.schema.json
# One node that gives its pods time to stop when it shuts down.
version: 1
name: homelab
hosts:
  node1:
    ssh:
      host: 192.0.2.10
      user: ops
      identityFile: ~/.ssh/id_ed25519
    cgroup:
      driver: systemd
    kubelet:
      config:
        shutdownGracePeriod: 2m # logind's InhibitDelayMaxSec follows from it
        shutdownGracePeriodCriticalPods: 30s
