#!/bin/sh
# Boots a container node as it is before `kubeadm join`, and idle: fifty kubelets that crash in a loop would fill two cores.
set -eu
rm /var/lib/kubelet/config.yaml /etc/kubernetes/manifests/workload.yaml
sed -i 's/^RestartSec=.*/RestartSec=1d/' /usr/lib/systemd/system/kubelet.service
systemctl --quiet --root=/ disable lab-image
exec /opt/lab/boot
