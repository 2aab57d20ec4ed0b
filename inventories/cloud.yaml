# Nodes that configure themselves at first boot, and check themselves from then on.
#   provision cloud-init inventories/cloud.yaml --group workers --then 'kubeadm join ...'
version: 1
name: cloud
defaults:
  ssh: { user: ops }
  executable:
    url: https://files.example.net/provision-0.1.0
    sha256: 9f2c1e7a5b3d4c6e8f0a1b2c3d4e5f60718293a4b5c6d7e8f9a0b1c2d3e4f5a6
  driftCheck: { every: 15m }
  cgroup: { version: 2, driver: systemd }
groups:
  workers:
    hosts: ["worker[1:3].example.net"]
    kubelet:
      config: { shutdownGracePeriod: 2m }
