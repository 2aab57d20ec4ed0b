// The pods that containerd runs, through its CRI. The field numbers are those of k8s.io/cri-api, runtime.v1.
import { protobufFields } from '../../formats/protobuf.ts';
import { parseVersion, type Version } from '../../formats/version.ts';
import type { Facts } from '../facts.ts';
import { GRPC_HEADER_BYTES } from './live.ts';

const SANDBOX_READY = 0;
const CONTAINER_RUNNING = 1;

export interface RunningContainer {
  name: string;
  /** How often it has been started before, in this pod. */
  restarts: number;
  /** In seconds, on the node's clock. */
  createdAt: number;
}

export interface Sandbox {
  id: string;
  uid: string;
  /** With its namespace. */
  name: string;
  static: boolean;
  /** How many the pod has had before it. Each of those has restarted its containers too. */
  restarts: number;
  containers: RunningContainer[];
}

const messagesIn = (message: Buffer, field: number): Buffer[] => protobufFields(message, field).filter(Buffer.isBuffer);
const bytesIn = (message: Buffer, field: number): Buffer => messagesIn(message, field)[0] ?? Buffer.alloc(0);
const stringIn = (message: Buffer, field: number): string => bytesIn(message, field).toString();
const numberIn = (message: Buffer, field: number): number => Number(protobufFields(message, field)[0] ?? 0);

function askRuntime({ containerd, questions }: Facts, method: string): Buffer | undefined {
  const answer = containerd.cri && questions.call('cri_read', containerd.socket, method);
  const reply = Buffer.from(answer?.ok ? answer.text : '', 'base64');
  // A call that fails has no message at all.
  return reply.length < GRPC_HEADER_BYTES ? undefined : reply.subarray(GRPC_HEADER_BYTES);
}

function containerIn(message: Buffer): RunningContainer {
  const metadata = bytesIn(message, 3);
  return { name: stringIn(metadata, 1), restarts: numberIn(metadata, 2), createdAt: numberIn(message, 7) / 1e9 };
}

/** Those that are ready. Undefined where the CRI does not answer. */
export function sandboxesOf(facts: Facts): Sandbox[] | undefined {
  const [sandboxes, containers] = ['ListPodSandbox', 'ListContainers'].map((method) => askRuntime(facts, method));
  if (!sandboxes || !containers) return undefined;
  const running = messagesIn(containers, 1)
    .filter((container) => numberIn(container, 6) === CONTAINER_RUNNING)
    .map((container) => ({ sandbox: stringIn(container, 2), container: containerIn(container) }));
  return messagesIn(sandboxes, 1)
    .filter((sandbox) => numberIn(sandbox, 3) === SANDBOX_READY)
    .map((sandbox) => {
      const [id, metadata] = [stringIn(sandbox, 1), bytesIn(sandbox, 2)];
      const source = messagesIn(sandbox, 6).find((entry) => stringIn(entry, 1) === 'kubernetes.io/config.source');
      return {
        id,
        uid: stringIn(metadata, 2),
        name: `${stringIn(metadata, 3)}/${stringIn(metadata, 1)}`,
        static: source !== undefined && stringIn(source, 2) !== 'api',
        restarts: numberIn(metadata, 4),
        containers: running.filter((entry) => entry.sandbox === id).map(({ container }) => container),
      };
    });
}

/** By sandbox id, the CPUs that its pod requests. It serves where the cluster cannot be asked. */
export function cpuRequestsOf({ containerd, questions }: Facts): Map<string, number> {
  const lines = questions.call('sandbox_shares', containerd.stateDirectory).text.matchAll(/^(\w+) (\d+)$/gm);
  // A pod that requests nothing has the kernel's least, which is 2.
  return new Map([...lines].map(([, id = '', shares]) => [id, Number(shares) > 2 ? Number(shares) / 1024 : 0]));
}

/** Of the daemon, which may be older than its binary. */
export function runningVersionOf(facts: Facts): Version | undefined {
  const reply = askRuntime(facts, 'Version');
  return reply && parseVersion(stringIn(reply, 3));
}
