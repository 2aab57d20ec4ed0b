import { USUAL_ROOT_DIRECTORY } from '../../facts/containerd/next.ts';
import { hasImage, sandboxImage } from '../../facts/containerd/sandbox-image.ts';
import { sandboxesOf } from '../../facts/containerd/sandboxes.ts';
import { sourceOfSetting } from '../../facts/containerd/values.ts';
import type { Facts } from '../../facts/facts.ts';
import { failuresOn } from '../../facts/failures/index.ts';
import { staticPodsOf } from '../../facts/kubelet/static-pods.ts';
import { atLeast } from '../../formats/version.ts';
import { ROOT, SANDBOX_IMAGE } from '../../kubernetes/containerd/keys.ts';
import { lastFlag } from '../../kubernetes/kubelet/flags.ts';
import { type Problem, where } from '../../model/finding.ts';
import { check, declaring, faultFrom } from '../check.ts';

const KEEP_FLAG = 'pod-infra-container-image';

function leftInUsualRoot(facts: Facts): Problem | undefined {
  const { rootDirectory, rootFlag } = facts.next.containerd;
  const [usual, inUse] = [USUAL_ROOT_DIRECTORY, rootDirectory].map((root) => facts.files.realPath(root));
  if (usual === inUse || facts.files.list(`${usual}/io.containerd.content.v1.content/blobs`).length === 0)
    return undefined;
  return {
    message: `containerd's root is ${rootDirectory}, which lacks it, and images have been left behind in ${usual}`,
    remedy: `Stop containerd and move what is in ${usual} there, or pull the images again.`,
    source: rootFlag ?? sourceOfSetting(facts, ROOT),
  };
}

export const sandboxImageAtRisk = check(
  {
    id: 'sandbox-image-at-risk',
    severity: 'warning',
    when: 'doctor',
    summary:
      "containerd's sandbox image is not on a node that runs pods, or the kubelet keeps another one from being collected.",
  },
  (facts) => {
    const image = sandboxImage(facts);
    if (!image) return [];
    const declaredAt = sourceOfSetting(facts, SANDBOX_IMAGE);
    const source = declaredAt ?? { file: facts.next.containerd.mainFile };
    const flag = lastFlag(facts.next.kubelet.flags, KEEP_FLAG);
    // From 1.7 on containerd pins it, and the kubelet heeds that.
    const keepsOther = flag && flag.value !== image && !atLeast(facts.containerd.installed.version, 1, 7);
    const evidence = keepsOther ? [`--${KEEP_FLAG} keeps ${flag.value} (${where(flag.words[0].source)})`] : [];
    const isNeeded =
      (sandboxesOf(facts)?.length ?? 0) + staticPodsOf(facts).length > 0 ||
      failuresOn(facts).some(({ of }) => of === 'sandbox');
    if (isNeeded && !hasImage(facts, image)) {
      const problem = leftInUsualRoot(facts) ?? {
        message: `${image} is not on the node`,
        remedy:
          'Pull or import the image, or set containerd.sandboxImage to one that the node has or can pull without an image pull secret.',
        source,
      };
      return [
        {
          ...faultFrom('Each new pod waits for a pull of the sandbox image', problem),
          evidence,
          explains: ['static-pod-not-running'],
          explainsWords: ['sandbox image'],
        },
      ];
    }
    if (!keepsOther) return [];
    // The flag follows the image that pods run with, since the node may not be able to pull the other.
    const fix = declaring({ kubelet: { flags: { [KEEP_FLAG]: image } } });
    const origin = declaredAt ? `(${where(declaredAt)})` : 'by default';
    const message = `The kubelet may collect the sandbox image when the disk fills: containerd uses ${image} ${origin}.`;
    return [{ message, ...fix, source, evidence }];
  },
);
