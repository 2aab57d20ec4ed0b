import { expect, test } from 'vitest';
import { hostsOf, oneHost, problemsOf } from './helpers.ts';

const INHERITED = { canaryPod: false, commands: ['test -e /a'] };

test.for([
  { name: 'a list replaces the inherited one', own: { commands: ['b'] }, gives: { ...INHERITED, commands: ['b'] } },
  { name: 'null withdraws it', own: { commands: null }, gives: { canaryPod: false } },
  {
    name: 'a command may have several lines',
    own: { commands: ['a\nb\n'] },
    gives: { ...INHERITED, commands: ['a\nb\n'] },
  },
  { name: 'the canary can be turned on again', own: { canaryPod: true }, gives: { ...INHERITED, canaryPod: true } },
])('$name', ({ own, gives }) => {
  expect(hostsOf({ defaults: { verify: INHERITED }, ...oneHost({ verify: own }) })[0].spec).toEqual({ verify: gives });
});

test.for([
  { verify: { canaryPod: 'no' }, key: 'canaryPod' },
  { verify: { canary: false }, key: 'canary' },
  { verify: { commands: 'test -e /a' }, key: 'commands' },
  { verify: { commands: ['a', ' \n'] }, key: 'commands.1' },
  { verify: { commands: ['a\0b'] }, key: 'commands.0' },
  { verify: { commands: [['test', '-e', '/a']] }, key: 'commands.0' },
])('$verify is refused', ({ verify, key }) => {
  expect(problemsOf(oneHost({ verify }))).toMatchObject([{ key: `hosts.node1.verify.${key}` }]);
});
