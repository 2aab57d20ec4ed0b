#!/bin/sh
# The package's empty KUBELET_EXTRA_ARGS in /etc/default/kubelet silences the operator's drop-in.
set -eu
install -D -m 644 /dev/stdin /etc/systemd/system/kubelet.service.d/99-site.conf <<'END'
[Service]
Environment="KUBELET_EXTRA_ARGS=--max-pods=42"
END
systemctl daemon-reload
systemctl restart kubelet
