/** A table, sorted by the column that the address names. */
import { html } from '../dom.js';
import { nameOf } from '../model/data.js';
import { address, setting } from '../route.js';
import { WORDS } from '../words.js';
import { paged } from './paged.js';
import { functionLink, placeElement } from './parts.js';

/** @import { Child } from '../dom.js' */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(a: Row, b: Row) => number} compare in ascending order
 * @property {(row: Row) => Child} cell
 * @property {'wide' | 'optional'} [fit] on a narrow screen
 */

const ROWS_AT_FIRST = 100;

/**
 * @template Row
 * @param {(row: Row) => number} valueOf
 * @returns {(a: Row, b: Row) => number}
 */
export function byNumber(valueOf) {
  return (a, b) => valueOf(a) - valueOf(b);
}

/**
 * @param {(fn: number) => boolean} isMarked
 * @returns {Column<{fn: number}>}
 */
export function nameColumn(isMarked = () => false) {
  return {
    key: 'name',
    title: WORDS.title,
    compare: (a, b) => nameOf(a.fn).localeCompare(nameOf(b.fn), 'en'),
    cell: ({ fn }) => html('div', {},
      html('div', { class: 'clamped' },
        isMarked(fn) ? html('mark', {}, functionLink(fn)) : functionLink(fn)),
      placeElement(fn)),
  };
}

/**
 * @param {string} table
 * @param {Column<never>} column
 * @param {string} sort a column's key, after "-" for descending
 */
function heading(table, { key, title, fit }, sort) {
  const [first, second] = key === 'name' ? [key, `-${key}`] : [`-${key}`, key];
  const order = sort === key ? 'ascending' : sort === `-${key}` && 'descending';
  const href = address({ sort: sort === first ? second : first });
  return html('th', { scope: 'col', class: fit, 'aria-sort': order },
    html('a', { id: `${table}-by-${key}`, href }, title));
}

/**
 * @template {{fn: number}} Row
 * @param {string} id
 * @param {Row[]} rows get sorted
 * @param {(Column<Row> | false)[]} figures the columns after the name
 * @param {string} defaultKey the column that sorts it at first, largest on top
 */
export function functionTable(id, rows, figures, defaultKey) {
  return sortedTable(id, rows, [nameColumn(), ...figures], defaultKey);
}

/**
 * Like `functionTable`, for rows of any kind. The first column names the row.
 * @template Row
 * @param {string} id
 * @param {Row[]} rows
 * @param {(Column<Row> | false)[]} offered
 * @param {string} defaultKey
 */
export function sortedTable(id, rows, offered, defaultKey) {
  const columns = offered.filter((column) => column !== false);
  /** @param {string} sort */
  const columnFor = (sort) => columns.find(({ key }) => sort === key || sort === `-${key}`);
  const asked = setting('sort') ?? '';
  const sort = columnFor(asked) ? asked : `-${defaultKey}`;
  const { compare } = columnFor(sort) ?? columns[0];
  rows.sort(sort.startsWith('-') ? (a, b) => compare(b, a) : compare);

  const head = html('tr', {}, ...columns.map((column) => heading(id, column, sort)));
  const body = html('tbody');
  const table = html('table', { id }, html('thead', {}, head), body);
  return paged(rows, ROWS_AT_FIRST, table, body, (row) =>
    html('tr', {}, ...columns.map(({ cell, fit }) => html('td', { class: fit }, cell(row)))));
}
