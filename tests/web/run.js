/** Runs every *.test.js here in one browser. tests/suites/web starts it. */
import { readdirSync } from 'node:fs';
import { finish } from './harness.js';

const here = new URL('.', import.meta.url);
const files = readdirSync(here).filter((name) => name.endsWith('.test.js'));
await Promise.all(files.map((name) => import(`./${name}`)));
await finish();
