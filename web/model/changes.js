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
 */

/**
 * @param {ChangeData} data
 * @returns {Change}
 */
export function readChange([verdict, before, after, low, high]) {
  const difference = after - before;
  return {
    verdict: VERDICTS[verdict],
    before,
    after,
    difference,
    relative: difference && difference / Math.abs(before),
    interval: low === undefined || high === undefined ? null : [low, high],
  };
}

/** @param {Change} change */
export function isProven({ verdict }) {
  return verdict === 'grew' || verdict === 'shrank';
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
