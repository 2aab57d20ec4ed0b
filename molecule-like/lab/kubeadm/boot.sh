#!/bin/sh
# boot.sh VERSION
# Boots a container node as the kubeadm packages leave it: no configuration, and a kubelet that fails until the join.
set -eu
rm /var/lib/kubelet/config.yaml /etc/kubernetes/manifests/workload.yaml /etc/kubernetes/pki/ca.crt
cp /opt/kubeadm/10-kubeadm.conf /usr/lib/systemd/system/kubelet.service.d/
install "/opt/kubernetes/$1/kubeadm" "/opt/kubernetes/$1/kubelet" /usr/bin/
echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/50-kubernetes.conf
exec /opt/lab/boot
