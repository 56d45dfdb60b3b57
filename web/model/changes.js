/**
 * A diff's results. `xhstack diff` has already decided which changes are noise; the page only reads
 * its verdicts.
 */
import { page } from './data.js';

/** @import { ChangeData, DiffData } from './data.js' */

/** In the order of `enum verdict`. */
const VERDICTS = /** @type {const} */ (['unproven', 'noise', 'grew', 'shrank']);

/** @typedef {'self' | 'inclusive'} Basis */

/**
 * @typedef {object} Change
 * @property {typeof VERDICTS[number]} verdict
 * @property {number} before
 * @property {number} after
 * @property {number} difference
 * @property {number} relative the difference as a share of `before`; infinite if that is 0
 * @property {[number, number] | null} interval of the difference
 * @property {boolean} isTrimmed an odd run hid it, so each side's extremes are left out
 */

/**
 * @param {ChangeData} data
 * @returns {Change}
 */
export function readChange([verdict, before, after, low, high, trimmed]) {
  const difference = after - before;
  return {
    verdict: VERDICTS[verdict],
    before,
    after,
    difference,
    relative: difference && difference / Math.abs(before),
    interval: low === undefined || high === undefined ? null : [low, high],
    isTrimmed: Boolean(trimmed),
  };
}

/** @param {Change} change */
export function isProven({ verdict }) {
  return verdict === 'grew' || verdict === 'shrank';
}

/**
 * The changes in a function's calls from or to each other function, on either side.
 * @param {DiffData} diff
 * @param {number} fn
 * @param {'callers' | 'callees'} direction
 */
export function neighbourChanges(diff, fn, direction) {
  return diff.edges.flatMap((edge) => {
    const [own, other] = direction === 'callers' ? [edge[1], edge[0]] : [edge[0], edge[1]];
    return own === fn && other >= 0 ? [{ fn: other, changes: edgeChanges(edge) }] : [];
  });
}

/**
 * By metric.
 * @param {DiffData['edges'][number]} edge
 */
export function edgeChanges([, , ...changes]) {
  return changes.map(readChange);
}

const diffRows = new Map(page.diff?.functions.map((fn, row) => [fn, row]));

/**
 * @param {DiffData} diff
 * @param {number} fn
 * @param {number} metric
 * @param {Basis} basis
 */
export function changeOf(diff, fn, metric, basis) {
  const row = diffRows.get(fn) ?? -1;
  return readChange(diff[basis][metric][row] ?? diff.self[metric][row] ?? [1, 0, 0]);
}
