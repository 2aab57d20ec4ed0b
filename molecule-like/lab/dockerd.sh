#!/bin/sh
# dockerd.sh STATE-FOLDER
# Started by private-docker.sh in network and mount namespaces of its own.
set -eu

# Or dockerd would take up the machine's containerd, plugins and daemon.json.
for folder in /run/containerd /run/docker /etc/docker; do
  mkdir -p "$folder"
  mount -t tmpfs tmpfs "$folder"
done

# Published ports go through docker-proxy, which needs neither firewall rules nor forwarding.
exec dockerd --data-root "$1/data" --exec-root "$1/exec" --pidfile "$1/pid" --host "unix://$1/docker.sock" \
  --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false --shutdown-timeout 2
