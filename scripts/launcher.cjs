#!/usr/bin/env node
// Starts the bundle from the bytecode that the build made of it. Another version of V8 ignores that, and compiles.
const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const filename = `${__dirname}/bundle.js`;
const cachedData = readFileSync(`${__dirname}/bundle.v8`);
new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require, __dirname);
