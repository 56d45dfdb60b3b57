/** One function: what it costs, who calls it, and what it calls. */
import { html } from '../dom.js';
import { CALLS, nameOf, page } from '../model/data.js';
import { HAS_LINES, callLines } from '../model/lines.js';
import { clip, nameElement } from '../names.js';
import { setting } from '../route.js';
import { showCount } from '../units.js';
import { WORDS } from '../words.js';
import { changeFigures } from './change.js';
import { neighbourChangeTables } from './changes.js';
import { flowPicture } from './flow.js';
import { CALLS_COLUMN } from './functions.js';
import { emptyNotice, figure, placeElement, shareFigure, sumsCaveat } from './parts.js';
import { valueWithBar } from './parts.js';
import { byNumber, nameColumn, sortedTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { Direction, FunctionSums, Neighbour } from '../model/measure.js' */
/** @import { Column } from './table.js' */

/**
 * The function that the address names or, without one, the costliest; -1 if there is none.
 * A name without its place stands for the costliest of its namesakes.
 * @param {Choice} choice
 * @param {(fn: number) => boolean} suits which functions may be picked as the costliest
 */
export function chosenFunction({ measure }, suits = () => true) {
  const name = setting('function');
  const named = name === null ? -1 : page.functions.names.indexOf(name);
  if (named >= 0) return named;
  return [...measure.functions.values()]
    .filter(({ fn }) => (name === null ? suits(fn) : nameOf(fn).startsWith(`${name} (`)))
    .sort((a, b) => b.self - a.self || b.inclusive - a.inclusive)[0]?.fn ?? -1;
}

/**
 * @param {Direction} direction
 * @param {Neighbour[]} neighbours
 * @param {FunctionSums} sums
 * @param {Choice} choice
 */
function neighbourList(direction, neighbours, sums, { measure, measured, search }) {
  /** @type {Column<Neighbour>} */
  const valueColumn = {
    key: 'inclusive',
    title: WORDS.inclusive,
    fit: 'wide',
    compare: byNumber((row) => row.value),
    cell: (row) => valueWithBar(row.value, sums.inclusive, measured),
  };
  /** @param {Neighbour} row */
  const linesOf = ({ fn }) =>
    (direction === 'callers' ? callLines(measure, fn, sums.fn) : callLines(measure, sums.fn, fn));
  /** @type {Column<Neighbour> | false} */
  const linesColumn = HAS_LINES && {
    key: 'line',
    title: 'On line',
    fit: 'optional',
    compare: byNumber((row) => linesOf(row)[0] ?? 0),
    cell: (row) => clip(linesOf(row).join(', '), 20) || html('span', { class: 'muted' }, 'unknown'),
  };
  const names = nameColumn((fn) => search.active && search.matches(fn));
  const columns = [names, linesColumn, CALLS_COLUMN, valueColumn];
  return html('section', {},
    html('h3', {}, WORDS[direction]),
    neighbours.length
      ? sortedTable(direction, [...neighbours], columns, valueColumn.key)
      : emptyNotice('None.'));
}

/**
 * @param {FunctionSums} sums
 * @param {Choice} choice
 */
function sumFigures(sums, choice) {
  return html('p', { class: 'figures' },
    page.diff && html('b', {}, choice.side ? 'After' : 'Before'),
    shareFigure(WORDS.inclusive, sums.inclusive, choice),
    shareFigure(WORDS.self, sums.self, choice),
    CALLS >= 0 && figure('Calls', html('b', {}, showCount(sums.calls))),
    sumsCaveat(choice));
}

/**
 * The heading of a view of one function.
 * @param {number} fn
 * @param {Choice} choice
 */
export function functionSubject(fn, choice) {
  const sums = choice.measure.functions.get(fn);
  return html('div', { class: 'subject' },
    html('h2', {}, nameElement(nameOf(fn), Infinity)),
    placeElement(fn),
    page.diff && changeFigures(page.diff, fn, choice.metric),
    sums && sumFigures(sums, choice));
}

/** @param {Choice} choice */
export function functionView(choice) {
  const { measure } = choice;
  const fn = chosenFunction(choice);
  if (fn < 0) return [emptyNotice(`This profile has no such ${WORDS.noun}.`)];
  const sums = measure.functions.get(fn);
  const subject = functionSubject(fn, choice);
  const changes = page.diff && neighbourChangeTables(page.diff, fn, choice.metric);
  if (!sums) {
    const where = page.diff ? 'on this side of the diff' : 'under these filters';
    return [subject, ...changes ?? [], emptyNotice(`It does not appear ${where}.`)];
  }

  const callers = measure.neighbours(fn, 'callers');
  const callees = measure.neighbours(fn, 'callees');
  return [
    subject,
    ...changes ?? [],
    flowPicture(sums, { callers, callees }, choice.measured),
    !changes && html('div', { class: 'neighbours' },
      neighbourList('callers', callers, sums, choice),
      neighbourList('callees', callees, sums, choice)),
  ];
}
