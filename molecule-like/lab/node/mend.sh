#!/bin/sh
# Run in the guest: makes the stock node healthy as an operator would, so that tests have a baseline
# that owes nothing to the product.
set -eu
printf '[Login]\nInhibitDelayMaxSec=5min\n' >/etc/systemd/logind.conf.d/zz-site.conf
systemctl kill --signal=HUP systemd-logind

cat >>/etc/containerd/config.toml <<'END'

# The kubelet uses the systemd driver.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
END
systemctl restart containerd
systemctl restart kubelet
lab add-pod
