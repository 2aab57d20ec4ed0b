// Text that a shell, systemd, printf or a glob would act on must reach the node as text.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from 'vitest';
import type { Guest } from '../lab/guest.ts';
import type { LabNode } from '../lab/node.ts';
import { containerNode, expectStatus, expectUntouched } from '../lab/scenario.ts';

/**
 * It has no slash, so that it can be a file's name. Whatever runs a part of it leaves a file named MARKER. Without the Go
 * template, `validate` would take `{{x}}` for a forgotten `!template`.
 */
const LINE = `-n 'a' "b" $(touch MARKER) \`touch MARKER\`;touch MARKER $HOME \${x} $& %s %H %% \\n \\ *?[a] {{x}} {{.Y}} #é日本😀 '`;
const LINES = `${LINE}\n\tEOF\r\n\u2028\u0085\\\n\n`;

const base64 = (text: string, encoding?: BufferEncoding): string => Buffer.from(text, encoding).toString('base64');
/** A shell word for `text` that owes nothing to the product's quoting. `text` cannot end in a newline. */
const word = (text: string, encoding?: BufferEncoding): string => `"$(echo ${base64(text, encoding)} | base64 -d)"`;
const MAIN = '/proc/$(systemctl show --value -p MainPID kubelet)';

async function bytesOf(node: LabNode<Guest>, shellWord: string): Promise<string> {
  return Buffer.from(await node.vm.sh(`base64 -w0 <${shellWord}`), 'base64').toString();
}

function plant(node: LabNode<Guest>, files: Record<string, string>, names?: BufferEncoding): Promise<string> {
  const lines = Object.entries(files).map(
    ([path, text]) => `path=${word(path, names)}; mkdir -p "\${path%/*}"; echo ${base64(text)} | base64 -d >"$path"`,
  );
  return node.vm.sh(lines.join('\n'));
}

/** A node on which, after each test, nothing may have been substituted. */
function watchedNode(): () => LabNode<Guest> {
  const node = containerNode();
  afterEach(async () => {
    expect(await node().vm.sh('find / /run /tmp -xdev -name MARKER 2>/dev/null || true')).toBe('');
  });
  return node;
}

describe('in what an inventory declares', () => {
  const node = watchedNode();
  const EXISTING = `/etc/${LINE}`;
  const NESTED = `/etc/new ${LINE}/-rf/${LINE} `;
  const RENDERED = '/etc/awkward/*';
  const NEIGHBOUR = '/etc/awkward/neighbour';
  const LONGEST = `/etc/awkward/${'é'.repeat(120)}`;
  let template: string;
  let original: string;

  const declare = (tag: string, ...commands: string[]) => ({
    vars: { text: tag + LINES },
    files: {
      [EXISTING]: { content: tag + LINES, mode: '0640' },
      [NESTED]: { content: `${tag}\0${LINE}`, sensitive: true },
      [RENDERED]: { template },
      [LONGEST]: { content: tag },
    },
    kubelet: {
      config: { providerID: tag + LINES },
      flags: { 'cert-dir': `/var/lib/kubelet/${tag}${LINE}` },
      unit: {
        Unit: { Description: tag + LINE },
        Service: { Environment: [`AWKWARD=${tag}${LINE}`, 'SEPARATORS=a\u2028b\u0085c\u00a0'] },
      },
    },
    waive: { 'kubelet-open-to-anonymous': LINE },
    verify: { commands: [`cat >/run/verified <<'END'\n${tag}${LINES}END`, ...commands] },
  });

  async function expectOnNode(tag: string): Promise<void> {
    const contents = await Promise.all(
      [EXISTING, NESTED, RENDERED, LONGEST, NEIGHBOUR].map((path) => bytesOf(node(), word(path))),
    );
    expect(contents).toEqual([tag + LINES, `${tag}\0${LINE}`, `<${tag}${LINES}>`, tag, 'theirs']);
    expect(await node().vm.sh(`stat -c %a ${word(EXISTING)} ${word(NESTED)}`)).toBe('640\n600');
    expect((await node().configz()).providerID).toBe(tag + LINES);
    expect(await node().kubeletArguments()).toContain(`--cert-dir=/var/lib/kubelet/${tag}${LINE}`);
    expect((await bytesOf(node(), `${MAIN}/environ`)).split('\0')).toEqual(
      expect.arrayContaining([`AWKWARD=${tag}${LINE}`, 'SEPARATORS=a\u2028b\u0085c\u00a0']),
    );
    expect(await node().vm.sh('systemctl show --value -p Description kubelet')).toBe(tag + LINE);
  }

  beforeAll(async () => {
    const folder = await mkdtemp(join(tmpdir(), 'provision-template-'));
    template = join(folder, `${LINE}.hbs`);
    await writeFile(template, '<{{vars.text}}>');
    await plant(node(), { [EXISTING]: 'old', [NEIGHBOUR]: 'theirs' });
    original = await node().files();
    return () => rm(folder, { recursive: true });
  });

  test('apply puts every value there as it was written', async () => {
    await expectStatus(node().provision('apply', declare('1')), 'changed', 0);
    await expectOnNode('1');
    expect(await bytesOf(node(), '/run/verified')).toBe(`1${LINES}`);
  });

  test('a second apply, and check, find nothing to do', async () => {
    for (const command of ['apply', 'check'])
      await expectUntouched(node(), () => expectStatus(node().provision(command, declare('1')), 'ok', 0));
  });

  test('explain and history give the values back', async () => {
    for (const [key, value] of [
      ['kubelet.config.providerID', `1${LINES}`],
      ['kubelet.flags.cert-dir', `/var/lib/kubelet/1${LINE}`],
    ]) {
      const { explanations } = await expectStatus(node().provision('explain', declare('1'), key), 'ok', 0);
      expect(explanations).toMatchObject([{ wanted: value, live: value, next: value }]);
    }
    const { runs } = await expectStatus(node().provision('history', {}), 'ok', 0);
    expect(runs[0].settings).toContainEqual(expect.objectContaining({ wanted: `1${LINES}` }));
  });

  test("doctor gives a waiver's reason back", async () => {
    const dropIn = '/etc/kubernetes/kubelet.conf.d/50-open.conf';
    await plant(node(), {
      [dropIn]: 'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nreadOnlyPort: 10255\n',
    });
    const { findings, output } = await node().provision('doctor', declare('1'));
    await node().vm.sh(`rm ${dropIn}`);
    expect(findings, output).toContainEqual(expect.objectContaining({ id: 'kubelet-open-to-anonymous', waived: LINE }));
  });

  test('check, rollback and the undo script name the file that was edited', async () => {
    await plant(node(), { [EXISTING]: 'edited' });
    const { settings } = await expectStatus(node().provision('check', declare('1')), 'drifted', 2);
    expect(settings.filter(({ status }) => status === 'drifted')).toMatchObject([{ path: ['files', EXISTING] }]);
    const { findings } = await expectStatus(node().provision('rollback', {}), 'refused', 1);
    expect(findings).toMatchObject([{ id: 'file-edited-since', source: { file: EXISTING } }]);
    await expect(node().vm.sh('sh /var/lib/provision/latest/undo.sh --rollback')).rejects.toThrow(
      `${EXISTING} was changed by someone else`,
    );
    await plant(node(), { [EXISTING]: `1${LINES}` });
  });

  test('a run whose verify fails is undone', async () => {
    const before = await node().files();
    const failing = declare('2', `cat <<'END'; false\n${LINE}\nEND`);
    const { findings } = await expectStatus(node().provision('apply', failing), 'rolled-back', 1);
    expect(findings.find(({ id }) => id === 'verify-command-failed')?.message).toContain(LINE);
    expect(await bytesOf(node(), '/run/verified')).toBe(`2${LINES}`);
    expect(await node().files()).toBe(before);
    await expectOnNode('1');
  });

  test('rollback undoes a change, and a withdrawal', async () => {
    await expectStatus(node().provision('apply', declare('3')), 'changed', 0);
    await expectOnNode('3');
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
    await expectOnNode('1');
    await expectStatus(node().provision('apply', {}), 'changed', 0);
    expect(await node().files()).toBe(original);
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
    await expectOnNode('1');
  });

  test('rollback of the first run leaves the node as it was', async () => {
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
    expect(await node().files()).toBe(original);
    expect(await node().vm.succeeds(`test -e ${word(`/etc/new ${LINE}`)}`)).toBe(false);
    expect((await node().configz()).providerID).toBeUndefined();
  });

  test("the drift check's program gets the path of its metrics, and that file alone goes with it", async () => {
    // Any program shows what systemd passes to it.
    await plant(node(), { '/opt/record': '#!/bin/sh\nprintf "%s\\0" "$@" >/run/arguments\n' });
    await node().vm.sh('chmod +x /opt/record');
    const metricsFile = `/etc/awkward/${LINE}.prom`;
    const declared = { executable: { path: '/opt/record' }, driftCheck: { every: '24h', metricsFile } };
    await expectStatus(node().provision('apply', declared), 'changed', 0);
    await node().vm.sh('systemctl start provision-drift-check.service');
    expect(await bytesOf(node(), '/run/arguments')).toBe(`check\0--local\0--metrics-file\0${metricsFile}\0`);
    await plant(node(), { [metricsFile]: '' });
    await expectStatus(node().provision('apply', {}), 'changed', 0);
    expect(await node().files()).toBe(original);
  });
});

describe.for([
  ['quotes and substitutions', `zzz ${LINE}`],
  ['a newline', 'zzz\n$(touch MARKER)\n-x'],
  ['a first letter that sorts after ASCII', 'é 日本'],
  ['Latin-1', 'zzz-müller', 'latin1'],
])("in the names of other people's files: %s", ([, name, encoding]) => {
  const node = watchedNode();
  const paths = {
    // With a drop-in whose name is not UTF-8, systemd itself fails every `systemctl show` of the unit.
    unit: `/etc/systemd/system/kubelet.service.d/${encoding ? 'zzz' : name}.conf`,
    config: `/etc/kubernetes/kubelet.conf.d/${name}.conf`,
    logind: `/etc/systemd/logind.conf.d/${name}.conf`,
    sysctl: `/etc/sysctl.d/${name}.conf`,
  };
  const declared = {
    kubelet: {
      config: { maxPods: 60, shutdownGracePeriod: '6m' },
      unit: { Service: { Environment: ['WHOSE=ours'] } },
    },
    kernel: { sysctl: { 'net.ipv4.ip_default_ttl': 99 } },
  };
  const live = async () => [
    (await node().configz()).maxPods,
    (await bytesOf(node(), `${MAIN}/environ`)).match(/WHOSE=(\w+)/)?.[1],
    await node().logindDelaySeconds(),
    await node().vm.sh('sysctl -n net.ipv4.ip_default_ttl'),
  ];
  const readFilesAgain = () =>
    node().vm.sh(`
      systemctl daemon-reload; systemctl restart systemd-logind kubelet
      /usr/lib/systemd/systemd-sysctl --prefix /net/ipv4/ip_default_ttl`);
  let original: string;

  test('prepare: the programs read them', async () => {
    await plant(
      node(),
      {
        [paths.unit]:
          '[Service]\nEnvironment=WHOSE=theirs KUBELET_EXTRA_ARGS=--config-dir=/etc/kubernetes/kubelet.conf.d\n',
        [paths.config]: 'apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: 42\n',
        [paths.logind]: '[Login]\nInhibitDelayMaxSec=310\n',
        [paths.sysctl]: 'net.ipv4.ip_default_ttl = 80\n',
      },
      encoding,
    );
    await node().vm.sh('rm -f /etc/default/kubelet');
    await readFilesAgain();
    expect(await live()).toEqual([42, 'theirs', 310, '80']);
    original = await node().files();
  });

  test('check names each of them, and doctor finds no fault', async () => {
    const { settings } = await expectStatus(node().provision('check', declared), 'drifted', 2);
    const shown = Object.values(paths).map((path) => Buffer.from(path, encoding).toString());
    expect(settings.map(({ source }) => source?.file)).toEqual(expect.arrayContaining(shown));
    await expectStatus(node().provision('doctor', {}), 'ok', 0);
  });

  test('apply wins over them, also when the programs read their files again', async () => {
    await expectStatus(node().provision('apply', declared), 'changed', 0);
    await expectUntouched(node(), () => expectStatus(node().provision('apply', declared), 'ok', 0));
    await readFilesAgain();
    expect(await live()).toEqual([60, 'ours', 360, '99']);
  });

  test('rollback lets them decide again', async () => {
    await expectStatus(node().provision('rollback', {}), 'changed', 0);
    expect(await node().files()).toBe(original);
    expect(await live()).toEqual([42, 'theirs', 310, '80']);
  });
});
