// A Node program whose call chains are known, as long as none of its functions is inlined. With an
// argument it parks once it has warmed up. Without, it goes on.
import { writeSync } from 'node:fs';

const words = ['a', 'b', 'c'].map(letter => letter.repeat(12));

/** @param {string} word */
function leaf(word) {
  return word < words[1] ? 1 : 2;
}

/** @param {number} number */
function inner(number) {
  return leaf(words[number % 3]) + leaf(String(number));
}

function park() {
  for (const [, name] of String(new Error().stack).matchAll(/at (\w+) .*chains\.mjs/g))
    writeSync(1, `frame ${name}\n`);
  writeSync(1, 'ready\n');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

/** @param {boolean} parks */
function outer(parks) {
  let sum = 0;
  for (let i = 0; i < 100; i++) sum += inner(i);
  if (parks) Reflect.apply(park, null, Array(4000)); // the arguments make this a large frame
  return sum;
}

function main() {
  for (let i = 0; i < 20000; i++) outer(false);
  outer(process.argv.length > 2);
  writeSync(1, 'ready\n');
  for (;;) outer(false);
}

main();
