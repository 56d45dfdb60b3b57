/** The lines of source that a profile's cost was spent on. */
import { page } from './data.js';

/** @import { Measure } from './measure.js' */

/**
 * @typedef {object} LineSums
 * @property {number} fn
 * @property {string} file
 * @property {number} number 0 if unknown
 * @property {number} self
 * @property {number} inclusive
 */

export const UNKNOWN_LINE = 'line unknown';

/** Whether any line is known. */
export const HAS_LINES = page.profiles.some((profile) => profile.lineTree);

/** @param {number} line an index into the page's lines */
export function lineAt(line) {
  const { functions, files, numbers } = page.lines;
  const fn = functions[line];
  return { fn, file: files[line] || page.functions.files[fn], number: numbers[line] };
}

/** @param {{file: string, number: number}} line */
export function showLine({ file, number }) {
  return number ? `${file}:${number}` : UNKNOWN_LINE;
}

/**
 * @param {Measure} measure
 * @returns {LineSums[]}
 */
export function lineSums({ byLine }) {
  return [...byLine?.functions.values() ?? []].map(({ fn: line, self, inclusive }) =>
    ({ ...lineAt(line), self, inclusive }));
}

/**
 * The known lines on which one function calls another, in order.
 * @param {Measure} measure
 * @param {number} caller
 * @param {number} callee
 */
export function callLines({ byLine }, caller, callee) {
  if (!byLine) return [];
  const { functions: lines, parents, size } = byLine.stacks;
  const { functions, numbers } = page.lines;
  const found = new Set();
  for (let node = 0; node < size; node++) {
    const from = lines[parents[node]];
    const isCall = functions[lines[node]] === callee && functions[from] === caller;
    if (isCall && numbers[from] && byLine.sampled[node]) found.add(numbers[from]);
  }
  return [...found].sort((a, b) => a - b);
}
