#!/bin/sh
# 100us for 100ms. Kubelet 1.25 accepts it; the kernel refuses it for each new container with a CPU limit.
set -eu
cat >>/var/lib/kubelet/config.yaml <<'END'
cpuCFSQuotaPeriod: 100us
featureGates:
  CustomCPUCFSQuotaPeriod: true
END
systemctl stop kubelet
kill -KILL "$(lab pod-pid)"
systemctl start kubelet
