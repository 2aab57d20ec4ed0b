#!/bin/sh
# The config file asks for 20%. A flag says 5%, and takes the other thresholds away as well.
set -eu
printf 'evictionHard:\n  nodefs.available: 20%%  # the disks are small\n' >>/var/lib/kubelet/config.yaml
cat >/var/lib/kubelet/kubeadm-flags.env <<'END'
KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///run/containerd/containerd.sock --eviction-hard=nodefs.available<5% --node-labels=site=a"
END
systemctl restart kubelet
