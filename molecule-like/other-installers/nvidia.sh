# shellcheck shell=sh
# What the pod of NVIDIA's container toolkit does to containerd 1.x as it starts and stops. The toolkit is not installed.

MAIN=/etc/containerd/config.toml
DROP_IN=/etc/containerd/conf.d/99-nvidia.toml

# The test restarts it more often than systemd's start limit allows.
restart_containerd() { systemctl reset-failed containerd && systemctl restart containerd; }

# An import replaces a plugin's whole table, so the drop-in repeats the config in force. Its handler is a copy of runc's.
toolkit_starts() {
  mkdir -p "${DROP_IN%/*}"
  printf '#!/bin/sh\nexec runc "$@"\n' | install -D /dev/stdin /usr/local/nvidia/toolkit/nvidia-container-runtime
  containerd config dump | awk '/^ *\[/ { keep = /grpc\.v1\.cri"/ } keep' >/run/cri.toml
  {
    echo 'version = 2'
    cat /run/cri.toml
    awk '/^ *\[/ { keep = /runtimes\.runc[].]/ } keep && !/BinaryName/' /run/cri.toml |
      sed -e 's/runtimes\.runc/runtimes.nvidia/' \
        -e '/nvidia\.options]$/a\  BinaryName = "/usr/local/nvidia/toolkit/nvidia-container-runtime"'
  } >"$DROP_IN"
  grep -q '^imports' "$MAIN" || sed -i '1i imports = ["/etc/containerd/conf.d/*.toml"]' "$MAIN"
  restart_containerd
}

toolkit_stops() {
  rm "$DROP_IN"
  restart_containerd
}
