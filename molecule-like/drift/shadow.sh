#!/bin/sh
# A package brings files that sort after ours. Nothing has read them yet.
set -eu
printf '[Login]\nInhibitDelayMaxSec=10\n' >/usr/lib/systemd/logind.conf.d/zzzz-vendor.conf
cat >/etc/kubernetes/kubelet.conf.d/zzz-vendor.conf <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 20
END
