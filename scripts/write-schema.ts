// Publishes the schema that `provision validate` uses, for editors.
import { writeFileSync } from 'node:fs';
import { INVENTORY_SCHEMA } from '../src/inventory/schema.ts';

const target = new URL('../schema/inventory.schema.json', import.meta.url);
writeFileSync(target, `${JSON.stringify(INVENTORY_SCHEMA, null, 2)}\n`);
