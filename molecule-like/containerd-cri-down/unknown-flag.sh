#!/bin/sh
set -eu
install -D -m 644 /dev/stdin /etc/systemd/system/containerd.service.d/50-options.conf <<'END'
[Service]
ExecStart=
ExecStart=/usr/bin/containerd --no-such-option
END
systemctl daemon-reload
! systemctl restart containerd
