// A real control plane on this machine's loopback. It has no node until a scenario joins one.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { $ } from 'zx';
import { kubernetesBinary } from './kubelets.ts';
import { freePort, unpackedPackage } from './machine.ts';
import { until } from './poll.ts';

const VERSION = '1.34.3';

export class Cluster {
  private readonly token = randomBytes(16).toString('hex');
  private readonly processes: ChildProcess[] = [];

  private constructor(
    private readonly folder: string,
    readonly port: number,
    readonly kubectlPath: string,
  ) {}

  static async start(): Promise<Cluster> {
    const kubectl = await kubernetesBinary('kubectl', VERSION);
    const cluster = new Cluster(await mkdtemp(join(tmpdir(), 'provision-cluster-')), await freePort(), kubectl);
    await cluster.startProcesses().catch(async (cause) => {
      await cluster.stop();
      throw cause;
    });
    return cluster;
  }

  get kubeconfig(): string {
    return join(this.folder, 'kubeconfig');
  }

  kubeconfigFor(address: string): string {
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'lab', cluster: { server: `https://${address}`, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'lab', user: { token: this.token } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
      'current-context': 'lab',
    });
  }

  async kubectl(...words: string[]): Promise<string> {
    return (
      await $({ quiet: true })`${this.kubectlPath} --kubeconfig ${this.kubeconfig} --cache-dir ${this.folder} ${words}`
    ).stdout.trim();
  }

  async stop(): Promise<void> {
    const running = this.processes.filter(({ exitCode }) => exitCode === null);
    await Promise.all(running.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    await rm(this.folder, { recursive: true });
  }

  private launch(program: string, flags: Record<string, string | number>): void {
    const words = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, words, { cwd: this.folder, stdio: 'ignore' });
    process.once('exit', () => child.kill('SIGKILL'));
    this.processes.push(child);
  }

  private async startProcesses(): Promise<void> {
    await writeFile(this.kubeconfig, this.kubeconfigFor(`127.0.0.1:${this.port}`));
    await writeFile(join(this.folder, 'tokens'), `${this.token},lab,1,system:masters\n`);
    await $({ cwd: this.folder, quiet: true })`openssl genrsa -out accounts.key 2048`;
    const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.launch(join(await unpackedPackage('etcd-server'), 'usr/bin/etcd'), {
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
    });
    this.launch(await kubernetesBinary('kube-apiserver', VERSION), {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.port,
      'cert-dir': 'certificates',
      'token-auth-file': 'tokens',
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'lab',
      'service-account-key-file': 'accounts.key',
      'service-account-signing-key-file': 'accounts.key',
      'endpoint-reconciler-type': 'none',
      'disable-admission-plugins': 'ServiceAccount',
    });
    await until('the API server', () => this.kubectl('get', '--raw=/readyz').then(Boolean, () => false));
    const client = { kubeconfig: this.kubeconfig, 'secure-port': 0, 'leader-elect': 'false' };
    this.launch(await kubernetesBinary('kube-scheduler', VERSION), client);
    this.launch(await kubernetesBinary('kube-controller-manager', VERSION), {
      ...client,
      controllers: 'replicaset,disruption,nodelifecycle',
      'node-monitor-grace-period': '5m',
    });
  }
}
