#!/usr/bin/env node
// Loads each chunk from the bytecode that the build made of it. Another version of V8 ignores that, and compiles.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const chunks = new Map();

function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!chunks.has(name)) {
    const [filename, chunk] = [join(__dirname, name), { exports: {} }];
    chunks.set(name, chunk);
    const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData: readFileSync(`${filename}.v8`) });
    script.runInThisContext()(chunk, load, __dirname);
  }
  return chunks.get(name).exports;
}

load('./program.js');
