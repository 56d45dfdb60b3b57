// Usage: node check-speedscope.js FILE
// Fails, and says why, unless the file keeps to speedscope's own schema.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const Ajv = require('ajv');
const schema = require('speedscope/dist/release/file-format-schema.json');

const validate = new Ajv({ strict: false }).compile(schema);
if (!validate(JSON.parse(readFileSync(process.argv[2], 'utf8')))) {
  console.log(JSON.stringify(validate.errors));
  process.exit(1);
}
