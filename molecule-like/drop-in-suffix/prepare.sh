#!/bin/sh
# The kubelet reads only *.conf from its --config-dir, and before 1.28 it has no such flag.
set -eu
install -D -m 644 /dev/stdin /etc/kubernetes/site.d/50-pods.yaml <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 42
END
echo 'KUBELET_EXTRA_ARGS="--config-dir=/etc/kubernetes/site.d --node-labels=site=a"' >/etc/default/kubelet
systemctl restart kubelet
