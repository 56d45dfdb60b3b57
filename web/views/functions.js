/** Every function, with its calls and its self and inclusive values. */
import { CALLS } from '../model/data.js';
import { counted, showCount, showSampledTime, showValue } from '../units.js';
import { WORDS } from '../words.js';
import { caption, emptyNotice, sumsCaveat, valueWithBar } from './parts.js';
import { byNumber, functionTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { FunctionSums } from '../model/measure.js' */
/** @import { Column } from './table.js' */

/** @type {Column<{calls: number}> | false} */
export const CALLS_COLUMN = CALLS >= 0 && {
  key: 'calls',
  title: 'Calls',
  compare: byNumber((row) => row.calls),
  cell: (row) => showCount(row.calls),
};

/** @param {Choice} choice */
export function sumColumns({ measure, measured }) {
  /** @type {(key: 'self' | 'inclusive', title: string) => Column<Record<typeof key, number>>} */
  const column = (key, title) => ({
    key,
    title,
    fit: 'wide',
    compare: byNumber((row) => row[key]),
    cell: (row) => valueWithBar(row[key], measure.total, measured),
  });
  /** @param {number} value */
  const time = (value) => showSampledTime(value, measured, measure.profile);
  /** @type {(key: 'self' | 'inclusive') => Column<Record<typeof key, number>> | false} */
  const timeColumn = (key) => time(1) !== '' && {
    ...column(key, 'Time'), key: `${key}-time`, fit: 'optional', cell: (row) => time(row[key]),
  };
  return [
    column('self', WORDS.self), timeColumn('self'),
    column('inclusive', WORDS.inclusive), timeColumn('inclusive'),
  ];
}

/** @param {FunctionSums} sums */
function perCall({ inclusive, calls }) {
  return calls && inclusive / calls;
}

/** @param {Choice} choice */
export function functionsView(choice) {
  const { measure, measured, search } = choice;
  const rows = [...measure.functions.values()].filter(({ fn }) => search.matches(fn));
  if (!rows.length) return [emptyNotice(`No ${WORDS.noun} matches.`)];

  /** @type {Column<FunctionSums> | false} */
  const perCallColumn = CALLS >= 0 && {
    key: 'per-call',
    title: 'Per call',
    fit: 'optional',
    compare: byNumber(perCall),
    cell: (row) => showValue(perCall(row), measured),
  };
  const columns = [CALLS_COLUMN, ...sumColumns(choice), perCallColumn];
  return [
    caption(sumsCaveat(choice), `${counted(rows.length, WORDS.noun)}. ${WORDS.sums}`),
    functionTable('functions', rows, columns, 'self'),
  ];
}
