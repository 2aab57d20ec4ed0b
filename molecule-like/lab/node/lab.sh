#!/bin/sh
# Installed in the guest as `lab`: the questions that scenarios put to the node, and a few chores.
set -eu

pod_pid() { pgrep --oldest --full '^/bin/sh -c .* lab-workload$'; }

case $1 in
  healthy) curl --fail --silent --max-time 5 http://127.0.0.1:10248/healthz ;;
  holds-lock) systemd-inhibit --list --no-legend | grep -q "^kubelet .* $(systemctl show --value -p MainPID kubelet) " ;;
  pod-running) pod_pid >/dev/null ;;
  pod-pid) pod_pid ;;
  pod-cgroup) cat "/proc/$(pod_pid)/cgroup" ;;
  add-pod)
    cp /opt/lab/pod.yaml /etc/kubernetes/manifests/.workload
    mv /etc/kubernetes/manifests/.workload /etc/kubernetes/manifests/workload.yaml
    ;;
  cri-status)
    printf '\000\000\000\000\002\010\001' |
      curl --silent --max-time 10 --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
        --header 'Content-Type: application/grpc' --data-binary @- http://cri/runtime.v1.RuntimeService/Status
    ;;
  switch-kubelet)
    systemctl stop kubelet
    # Checkpoints and static pod UIDs differ between versions, so the pods start afresh.
    # A task may end by itself meanwhile.
    ctr --namespace k8s.io tasks ls --quiet | xargs -r -n 1 ctr --namespace k8s.io tasks kill --signal KILL || true
    rm -f /var/lib/kubelet/*_state
    ln -f "/opt/kubelet/$2" /usr/bin/kubelet
    flags=--container-runtime-endpoint=unix:///run/containerd/containerd.sock
    case $2 in 1.1?.*) flags="--container-runtime=remote $flags" ;; esac
    echo "KUBELET_KUBEADM_ARGS=\"$flags\"" >/var/lib/kubelet/kubeadm-flags.env
    systemctl start kubelet
    ;;
  swap-file)
    (umask 077 && fallocate --length "${3:-32M}" "/var/swap-$2")
    mkswap --quiet "/var/swap-$2"
    echo "/var/swap-$2"
    ;;
  *) echo "lab: no command $1" >&2; exit 64 ;;
esac
