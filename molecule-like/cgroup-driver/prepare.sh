#!/bin/sh
# A second runc handler, as a GPU operator adds one, and a handler of another kind.
set -eu
cat >>/etc/containerd/config.toml <<'END'

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.gpu]
  runtime_type = "io.containerd.runc.v2"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.gpu.options]
    BinaryName = "/usr/sbin/runc"  # stands in for the vendor's
    SystemdCgroup = true

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.sandboxed]
  runtime_type = "io.containerd.runsc.v1"
END
systemctl restart containerd
