// Compiling the schema takes longer than all else in `validate`. In a bundle, scripts/bundle.ts has done it already.
import { Ajv, type CodeOptions, type ValidateFunction } from 'ajv';
import { INVENTORY_SCHEMA } from './schema.ts';

export function newAjv(code: CodeOptions): Ajv {
  const options = { allErrors: true, verbose: true, allowUnionTypes: true, inlineRefs: false, validateSchema: false };
  return new Ajv({ ...options, code }).addKeyword('patternErrorMessage');
}

let compiled: ValidateFunction | undefined;

export function validator(): ValidateFunction {
  compiled ??= newAjv({ optimize: false }).compile(INVENTORY_SCHEMA);
  return compiled;
}
