#!/bin/sh
# Run in the guest. kubeadm writes config.yaml and kubeadm-flags.env anew from the cluster's settings, as in an upgrade.
set -eu
version=$(kubeadm version --output=short)
case $version in v1.29.*) api=v1beta3 ;; *) api=v1beta4 ;; esac
cat - /opt/lab/cluster.yaml >/run/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/$api
kind: ClusterConfiguration
kubernetesVersion: $version
certificatesDir: /run/kubeadm-pki
---
END
kubeadm init phase kubelet-start --config /run/kubeadm.yaml
