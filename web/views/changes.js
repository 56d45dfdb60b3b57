/** A diff's table of functions. */
import { changeOf, isProven } from '../model/changes.js';
import { CALLS } from '../model/data.js';
import { counted, showCount, signed } from '../units.js';
import { diffValueFormatter, showInterval, verdictElement } from './change.js';
import { caption, emptyNotice, sumsCaveat } from './parts.js';
import { byNumber, functionTable } from './table.js';

/** @import { Change } from '../model/changes.js' */
/** @import { Choice } from '../model/choice.js' */
/** @import { DiffData } from '../model/data.js' */
/** @import { Column } from './table.js' */

/** @typedef {{fn: number, change: Change, calls: Change | null}} ChangeRow */

/**
 * A proven change ranks above any unproven one, however large that is.
 * @param {Change} a
 * @param {Change} b
 */
function compareImportance(a, b) {
  return Number(isProven(a)) - Number(isProven(b))
    || Math.abs(a.difference) - Math.abs(b.difference);
}

/**
 * @param {DiffData} diff
 * @param {number} metric
 * @returns {(Column<ChangeRow> | false)[]}
 */
function changeColumns(diff, metric) {
  const show = diffValueFormatter(diff, metric);
  /** @type {(key: 'before' | 'after', title: string) => Column<ChangeRow>} */
  const sideColumn = (key, title) => ({
    key,
    title,
    compare: byNumber(({ change }) => change[key]),
    cell: ({ change }) => show(change[key]),
  });
  return [
    sideColumn('before', 'Before'),
    sideColumn('after', 'After'),
    {
      key: 'difference',
      title: 'Difference',
      compare: byNumber(({ change }) => change.difference),
      cell: ({ change }) => signed(change.difference, show),
    },
    diff.hasIntervals && {
      key: 'interval',
      title: '95% interval',
      fit: 'optional',
      compare: byNumber(({ change }) => change.interval?.[0] ?? 0),
      cell: ({ change }) => showInterval(change, show),
    },
    {
      key: 'verdict',
      title: 'Verdict',
      compare: (a, b) => compareImportance(a.change, b.change),
      cell: ({ change }) => verdictElement(change),
    },
    CALLS >= 0 && metric !== CALLS && {
      key: 'calls',
      title: 'Calls',
      fit: 'optional',
      compare: byNumber(({ calls }) => calls?.difference ?? 0),
      cell: ({ calls }) => calls && (calls.difference
        ? `${showCount(calls.before)} → ${showCount(calls.after)}`
        : showCount(calls.after)),
    },
  ];
}

/**
 * @param {DiffData} diff
 * @param {Choice} choice
 */
export function changesView(diff, choice) {
  const { metric, basis, search } = choice;
  const rows = diff.functions.filter(search.matches).map((fn) => ({
    fn,
    change: changeOf(diff, fn, metric, basis),
    calls: CALLS < 0 ? null : changeOf(diff, fn, CALLS, basis),
  }));
  if (!rows.length) return [emptyNotice('No function matches.')];
  const proven = rows.filter(({ change }) => isProven(change)).length;
  return [
    caption(
      sumsCaveat(choice),
      `A change is proven in ${showCount(proven)} of ${counted(rows.length, 'function')}.`,
      diff.inShares && 'Values are shares of each recording’s samples.'),
    functionTable('changes', rows, changeColumns(diff, metric), 'verdict'),
  ];
}
