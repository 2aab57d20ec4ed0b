# yaml-language-server: $schema=../schema/inventory.schema.json
# Small nodes at two sites, behind slow links and a proxy. Each keeps the cgroup driver that its containerd has.
version: 1
name: edge
x-small-node: &small-node
  maxPods: 30
  imageGCHighThresholdPercent: 70
  imageGCLowThresholdPercent: 50
defaults:
  ssh: { user: root, knownHostsFile: edge_known_hosts, hostKeyChecking: accept-new }
  timeouts: { connect: 1m, verify: 10m }
  cgroup: { driver: match-runtime }
  kubelet:
    unit:
      Service:
        Environment:
          - HTTPS_PROXY=http://proxy.example.net:3128
          - NO_PROXY=localhost,.example.net
groups:
  harbour:
    hosts: ["192.0.2.[21:24]"]
    kubelet:
      config: *small-node
  depot:
    hosts: ["203.0.113.[21:22]"]
    kubelet:
      config:
        <<: *small-node
        maxPods: 20
