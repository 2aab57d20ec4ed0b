#!/bin/sh
# Gives each step something to do.
set -eu
echo 'GREETING=old' >/etc/agent.env
cat >/etc/systemd/system/agent.service <<'END'
[Service]
EnvironmentFile=/etc/agent.env
ExecStart=/bin/sleep infinity

[Install]
WantedBy=multi-user.target
END
systemctl enable --quiet --now agent.service
echo 'net.ipv4.ip_default_ttl = 64' >>/etc/sysctl.conf
echo 'KUBELET_EXTRA_ARGS=--max-pods=50' >/etc/default/kubelet
echo 'failSwapOn: false' >>/var/lib/kubelet/config.yaml
if systemd-detect-virt --quiet --container; then
  echo '/var/swap-site none swap sw,nofail 0 0' >>/etc/fstab
else
  echo "$(lab swap-file site) none swap sw 0 0" >>/etc/fstab
  systemctl daemon-reload
  swapon --all
fi
systemctl restart kubelet
until lab healthy >/dev/null && lab holds-lock; do sleep 1; done
sync
