import { isDeepStrictEqual } from 'node:util';
import { check, faultFrom } from '../check.ts';

export const containerdCannotStart = check(
  {
    id: 'containerd-cannot-start',
    severity: 'error',
    when: 'always',
    summary: 'containerd exits over its unit or its configuration, now or at its next start.',
  },
  ({ next: { containerd } }) =>
    containerd.problems.map((problem) => {
      const stopsCri = containerd.criProblems.some(({ source }) => source && isDeepStrictEqual(source, problem.source));
      return {
        ...faultFrom('containerd would not start', problem),
        explains: ['cri-not-answering', ...(stopsCri ? ['cri-cannot-start'] : [])],
      };
    }),
);
