// The files of a node that kubeadm has joined, and builders for the ones that tests add.
import { type Disk, lines } from './files.ts';

export const KUBELET_CONFIG = '/var/lib/kubelet/config.yaml';
export const KUBECONFIG = '/etc/kubernetes/kubelet.conf';
export const KUBELET_DROP_INS = '/etc/kubernetes/kubelet.conf.d';
export const EXTRA_ARGS = '/etc/default/kubelet';
export const UNIT_DROP_INS = '/etc/systemd/system/kubelet.service.d';
export const CONTAINERD_CONFIG = '/etc/containerd/config.toml';
export const CONTAINERD_DROP_INS = '/etc/containerd/conf.d';
export const LOGIND_DROP_INS = '/etc/systemd/logind.conf.d';
export const VENDOR_DELAY = '/usr/lib/systemd/logind.conf.d/unattended-upgrades-logind-maxdelay.conf';

export const IMPORTS = `imports = ["${CONTAINERD_DROP_INS}/*.toml"]`;

/** The CRI plugin's table, by config version. */
export const CRI = {
  1: 'plugins.cri',
  2: 'plugins."io.containerd.grpc.v1.cri"',
  3: 'plugins."io.containerd.cri.v1.runtime"',
};

export const kubeletYaml = (...body: string[]) =>
  lines('apiVersion: kubelet.config.k8s.io/v1beta1', 'kind: KubeletConfiguration', ...body);

export const extraArgs = (flags: string) => ({ [EXTRA_ARGS]: lines('# Site flags', `KUBELET_EXTRA_ARGS="${flags}"`) });

export const delay = (value: number | string) => lines('[Login]', `InhibitDelayMaxSec=${value}`);

export function handler(plugin: string, systemd?: boolean, name = 'runc', type = 'io.containerd.runc.v2') {
  const table = `${plugin}.containerd.runtimes.${name}`;
  const options = systemd === undefined ? [] : [`[${table}.options]`, `  SystemdCgroup = ${systemd}`];
  return [`[${table}]`, `  runtime_type = "${type}"`, ...options].join('\n');
}

export function kubeadmFiles(minor: number): Disk {
  const runtime = minor < 24 ? '--container-runtime=remote ' : '';
  return {
    '/lib': { link: 'usr/lib' },
    '/sys/fs/cgroup/cgroup.controllers': lines('cpuset cpu io memory pids'),
    '/usr/lib/systemd/system/kubelet.service': lines('[Service]', 'ExecStart=/usr/bin/kubelet', 'Restart=always'),
    '/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf': lines(
      '[Service]',
      `Environment="KUBELET_KUBECONFIG_ARGS=--kubeconfig=${KUBECONFIG}"`,
      `Environment="KUBELET_CONFIG_ARGS=--config=${KUBELET_CONFIG}"`,
      'EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env',
      `EnvironmentFile=-${EXTRA_ARGS}`,
      'ExecStart=',
      'ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS',
    ),
    '/var/lib/kubelet/kubeadm-flags.env': lines(`KUBELET_KUBEADM_ARGS="${runtime}--node-ip=192.0.2.10"`),
    [EXTRA_ARGS]: lines('KUBELET_EXTRA_ARGS='),
    [KUBECONFIG]: lines('kind: Config'),
    [KUBELET_CONFIG]: kubeletYaml(
      '# From the cluster',
      'cgroupDriver: systemd',
      'clusterDNS:',
      '- 10.96.0.10',
      'shutdownGracePeriod: 0s',
      'shutdownGracePeriodCriticalPods: 0s',
    ),
    '/usr/lib/systemd/system/containerd.service': lines(
      '[Service]',
      'ExecStart=/usr/bin/containerd',
      'KillMode=process',
    ),
    [CONTAINERD_CONFIG]: lines('version = 2', handler(CRI[2], true)),
    '/etc/resolv.conf': lines('nameserver 192.0.2.1'),
    '/etc/systemd/logind.conf': lines('[Login]', '#InhibitDelayMaxSec=5'),
  };
}

export const BEFORE_JOIN: Disk = {
  [KUBELET_CONFIG]: null,
  [KUBECONFIG]: null,
  '/var/lib/kubelet/kubeadm-flags.env': null,
};
