# shellcheck shell=sh
# Faults that operators have reported, one function each. Each starts from the healthy node.
config=/var/lib/kubelet/config.yaml
toml=/etc/containerd/config.toml

write() { install -D -m 644 /dev/stdin "$1"; }

configure_kubelet() {
  printf '%s\n' "$@" >>$config
  systemctl restart kubelet
}

vendor_delay_wins() {
  rm /etc/systemd/logind.conf.d/zz-site.conf
  systemctl kill --signal=HUP systemd-logind
  systemctl restart kubelet
}

old_kubelet() {
  sed -i /^shutdownGrace/d $config
  lab switch-kubelet 1.17.5
}

period_below_floor() {
  printf 'featureGates:\n  CustomCPUCFSQuotaPeriod: true\ncpuCFSQuotaPeriod: 100us\n' >>$config
  lab switch-kubelet 1.25.3
}

period_without_gate() { configure_kubelet 'cpuCFSQuotaPeriod: 50ms'; }

policy_changed() { configure_kubelet "reservedSystemCPUs: '0'" 'cpuManagerPolicy: static'; }

one_threshold() { configure_kubelet 'evictionHard:' '  memory.available: 300Mi'; }

flag_wins() {
  echo 'KUBELET_KUBEADM_ARGS="--eviction-hard nodefs.available<5%"' >/var/lib/kubelet/kubeadm-flags.env
  configure_kubelet 'evictionHard:' '  nodefs.available: 20%'
}

wrong_suffix() {
  printf 'kind: KubeletConfiguration\nmaxPods: 42\n' | write /etc/kubernetes/kubelet.conf.d/50-pods.yaml
  echo 'KUBELET_EXTRA_ARGS="--config-dir /etc/kubernetes/kubelet.conf.d"' >/etc/default/kubelet
  systemctl restart kubelet
}

environment_file_wins() {
  printf '[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--max-pods=42\n' | write /etc/systemd/system/kubelet.service.d/99-site.conf
  systemctl daemon-reload
  systemctl restart kubelet
}

containerd_flag() {
  printf '[Service]\nExecStart=\nExecStart=/usr/bin/containerd --verbose\n' | write /etc/systemd/system/containerd.service.d/50-options.conf
  systemctl daemon-reload
  systemctl restart containerd kubelet || true
}

cri_disabled() {
  echo 'disabled_plugins = ["cri"]' >$toml
  systemctl restart containerd kubelet
}

import_replaces_table() {
  printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nmax_concurrent_downloads = 6\n' | write /etc/containerd/conf.d/mirror.toml
  sed -i '1i imports = ["/etc/containerd/conf.d/*.toml"]' $toml
  systemctl restart containerd
}

no_version_line() {
  sed -i /^version/d $toml
  systemctl restart containerd
}

grub_discards() {
  sed -i '/^GRUB_CMDLINE_LINUX_DEFAULT=/s/"$/ systemd.unified_cgroup_hierarchy=0"/' /etc/default/grub
  echo 'GRUB_CMDLINE_LINUX_DEFAULT=console=ttyS0' >/etc/default/grub.d/provider.cfg
  update-grub
}

bridge_without_module() { echo 'net.bridge.bridge-nf-call-ip6tables=1' >/etc/sysctl.d/90-k8s.conf; }

swap_at_boot() {
  printf '[Swap]\nWhat=%s\n[Install]\nWantedBy=swap.target\n' "$(lab swap-file unit)" >'/etc/systemd/system/var-swap\x2dunit.swap'
  systemctl enable --quiet 'var-swap\x2dunit.swap'
}

swap_now() {
  swap_at_boot
  systemctl start 'var-swap\x2dunit.swap'
  systemctl restart kubelet
}

# A stand-in for whatever keeps systemd from finishing a slice's job.
slice_waits() {
  printf '[Service]\nType=oneshot\nExecStart=tail -f /dev/null\n' | write /etc/systemd/system/stuck.service
  printf '[Unit]\nAfter=stuck.service\n' | write /etc/systemd/system/kubepods-burstable-.slice.d/50-wait.conf
  systemctl daemon-reload
  systemctl start --no-block stuck
  sed 's/name: workload/name: late/; s/limits/requests/' /opt/lab/pod.yaml >/run/late.yaml
  mv /run/late.yaml /etc/kubernetes/manifests/
}
