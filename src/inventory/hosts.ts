// From the layers that apply to a host to its spec.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fromLeaves, type Json, type JsonObject, type KeyPath, objectIn, startsWith } from '../model/json.ts';
import type { Host, Spec, SshTarget } from '../model/spec.ts';
import { joinByKey, splitByKey } from './cmdline.ts';
import { type DeclaredRollout, type DeclaredTimeouts, rolloutOf, sshTarget, timeoutsOf } from './connection.ts';
import { type DeclaredFile, FileRenderer, fileFaults } from './files.ts';
import { type Declared, groupConflicts, layerAt, mergeLayers, placeOf } from './layers.ts';
import { type Member, unknownGroup } from './membership.ts';
import { driftCheckOf, ExecutableResolver, type OnNodeSections, onNodeFaults } from './on-node.ts';
import type { Fault } from './problems.ts';
import { ruleFaults } from './rules.ts';

/** A host's merged sections. The schema vouches for the types. */
interface Sections extends Omit<Spec, 'files' | 'driftCheck'>, OnNodeSections {
  ssh?: Partial<SshTarget>;
  nodeName?: string;
  timeouts?: DeclaredTimeouts;
  rollout?: DeclaredRollout;
  files?: Record<string, DeclaredFile>;
  vars?: JsonObject;
}

interface Merged {
  declared: Declared[];
  sections: Sections;
}

/** What Ansible says of a host goes over the defaults and the groups, and under the host's own entry. */
function ownSsh(declared: Declared[]): Partial<SshTarget> {
  return objectIn(fromLeaves(declared.filter(({ layer }) => layer[0] === 'hosts')), ['ssh']);
}

/** Adds what it finds wrong to `faults`, which start as those of the schema. */
export class HostResolver {
  /** A value that the schema refused would only set off more errors. */
  private readonly refused: KeyPath[];
  /** Most hosts of a fleet have the same layers. */
  private readonly merged = new Map<string, Merged>();
  private readonly renderer: FileRenderer;
  private readonly executables: ExecutableResolver;
  readonly localPath: (path: string) => string;

  constructor(
    private readonly data: Json,
    folder: string,
    private readonly faults: Fault[],
  ) {
    this.refused = faults.map(({ path }) => path).filter((path) => path.length > 0);
    this.localPath = (path) =>
      resolve(
        folder,
        path.replace(/^~(?=\/)/, () => homedir()),
      );
    this.renderer = new FileRenderer(this.localPath, faults);
    this.executables = new ExecutableResolver(this.localPath, faults);
  }

  host(name: string, member: Member, context: { name?: string } = { name }): Host {
    const { declared, sections } = this.merge(name, member);
    const {
      ssh = {},
      nodeName = name,
      timeouts,
      rollout = {},
      files,
      vars = {},
      executable: _,
      driftCheck: __,
      ...rest
    } = sections;
    const executable = this.executables.resolve(sections, declared);
    const driftCheck = driftCheckOf(sections, executable);
    return {
      name,
      groups: [...member.groups],
      ssh: sshTarget(name, { ...ssh, ...member.ssh, ...(member.ssh && ownSsh(declared)) }, this.localPath),
      nodeName,
      timeouts: timeoutsOf(timeouts),
      rollout: rolloutOf(rollout, declared, this.localPath),
      spec: {
        ...rest,
        ...(files && { files: this.renderer.render(files, { ...context, vars }, declared) }),
        ...(driftCheck && { driftCheck }),
      },
      executable,
    };
  }

  /** A host that does not exist yet, so its templates have no `name`. */
  newMemberOf(group: string): Host {
    const groups = Object.keys(objectIn(this.data, ['groups']));
    if (!groups.includes(group)) this.faults.push(unknownGroup(group, groups, ['groups']));
    return this.host(group, { groups: new Set([group]) }, {});
  }

  private layer(...path: KeyPath): Declared[] {
    const sound = (leaf: Declared): boolean =>
      !this.refused.some((place) => startsWith(placeOf(leaf), place) || startsWith(place, placeOf(leaf)));
    return layerAt(this.data, path).filter(sound).flatMap(splitByKey);
  }

  private merge(name: string, { groups, entry }: Member): Merged {
    const key = JSON.stringify([[...groups], entry]);
    const known = this.merged.get(key);
    if (known) return known;
    const shared = [...groups].map((group) => this.layer('groups', group));
    const own = entry === undefined ? [] : this.layer('hosts', entry);
    const declared = mergeLayers([this.layer('defaults'), ...shared, own]);
    const sections = fromLeaves(joinByKey(declared)) as Sections;
    const mistyped = this.refused.some((path) => path.includes('executable') || path.includes('driftCheck'));
    this.faults.push(
      ...groupConflicts(shared, own, name),
      ...ruleFaults(declared),
      ...fileFaults(sections.files ?? {}, declared, this.refused),
      ...(mistyped ? [] : onNodeFaults(sections, declared)),
    );
    this.merged.set(key, { declared, sections });
    return { declared, sections };
  }
}
