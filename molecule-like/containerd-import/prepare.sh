#!/bin/sh
# On containerd 1.x, an imported file that mentions the CRI plugin replaces all of that plugin's settings.
set -eu
install -D -m 640 /dev/stdin /etc/containerd/conf.d/mirror.toml <<'END'
version = 2

# Pulls go through the mirror.
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
END
sed -i '1i imports = ["/etc/containerd/conf.d/*.toml"]' /etc/containerd/config.toml
systemctl restart containerd
