// Writes the files that follow from the source. A test fails while one is stale.
import { writeFileSync } from 'node:fs';
import { INVENTORY_SCHEMA } from '../src/inventory/schema.ts';
import { FINDINGS_PAGE } from './findings-page.ts';

const write = (path: string, text: string): void => writeFileSync(new URL(`../${path}`, import.meta.url), text);

write('schema/inventory.schema.json', `${JSON.stringify(INVENTORY_SCHEMA, null, 2)}\n`);
write('docs/findings.md', FINDINGS_PAGE);
