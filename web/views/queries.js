/** Every query and URL, with who issued it. */
import { html } from '../dom.js';
import { CALLS } from '../model/data.js';
import { QUERIES, findIssuers, splitQuery } from '../model/queries.js';
import { NONE } from '../model/stacks.js';
import { counted, showCount, showValue } from '../units.js';
import { CALLS_COLUMN } from './functions.js';
import { caption, emptyNotice, functionLink, sumsCaveat, valueWithBar } from './parts.js';
import { byNumber, sortedTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { FunctionSums } from '../model/measure.js' */
/** @import { Issuer } from '../model/queries.js' */
/** @import { Column } from './table.js' */

/** @typedef {FunctionSums & {driver?: string, text?: string, issuers: Issuer[]}} QueryRow */

const ISSUERS_AT_FIRST = 3;

/**
 * @param {Issuer[]} issuers
 * @param {number} metric
 */
function issuerList(issuers, metric) {
  return html('ul', { class: 'issuers' }, ...issuers.map(({ caller, origin, value, calls }) =>
    html('li', {},
      html('span', { class: 'muted' },
        CALLS >= 0 && `${counted(calls, 'call')}, `, showValue(value, metric), ' by '),
      functionLink(caller),
      origin !== NONE && html('span', { class: 'muted' }, ', from '),
      origin !== NONE && html('b', {}, functionLink(origin)))));
}

/**
 * @param {QueryRow} row
 * @param {number} metric
 */
function queryCell({ driver, text, issuers }, metric) {
  const rest = issuers.slice(ISSUERS_AT_FIRST);
  return html('div', {},
    html('div', { class: 'query' },
      html('code', {}, text), ' ', html('span', { class: 'place' }, driver)),
    issuerList(issuers.slice(0, ISSUERS_AT_FIRST), metric),
    rest.length > 0 && html('details', { class: 'more-issuers' },
      html('summary', {}, `${showCount(rest.length)} more`), issuerList(rest, metric)));
}

/** @param {Choice} choice */
export function queriesView(choice) {
  const { measure, measured, search } = choice;
  const { byQuery, lacksOrigins } = findIssuers(measure);
  /** @param {Issuer} issuer */
  const isSought = ({ caller, origin }) =>
    search.matches(caller) || (origin !== NONE && search.matches(origin));
  /** @type {QueryRow[]} */
  const rows = [...measure.functions.values()]
    .filter(({ fn }) => QUERIES.has(fn))
    .map((sums) => ({ ...sums, ...splitQuery(sums.fn), issuers: byQuery.get(sums.fn) ?? [] }))
    .filter(({ fn, issuers }) => search.matches(fn) || issuers.some(isSought));
  if (!rows.length) return [emptyNotice('No query matches.')];

  /** @type {(Column<QueryRow> | false)[]} */
  const columns = [
    {
      key: 'name',
      title: 'Query',
      compare: (a, b) => (a.text ?? '').localeCompare(b.text ?? '', 'en'),
      cell: (row) => queryCell(row, measured),
    },
    CALLS_COLUMN,
    {
      key: 'inclusive',
      title: 'Inclusive',
      fit: 'wide',
      compare: byNumber((row) => row.inclusive),
      cell: (row) => valueWithBar(row.inclusive, measure.total, measured),
    },
  ];
  return [
    caption(sumsCaveat(choice),
      `${showCount(rows.length)} ${rows.length === 1 ? 'query' : 'queries'}. Below each is the `
        + 'function that issued it, and the nearest one outside that function’s library.',
      lacksOrigins && 'Caller–callee pairs can’t tell where all of these came from. '
        + 'Trace with --paths or xhprof.auto_call_paths to see that.'),
    sortedTable('queries', rows, columns, 'inclusive'),
  ];
}
