import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleBin, ROOT } from './bundle.ts';

const folder = join(ROOT, 'dist', 'cli');
await rm(folder, { recursive: true, force: true });
await bundleBin(folder);
