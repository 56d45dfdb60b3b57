/** One function: what it costs, who calls it, and what it calls. */
import { html } from '../dom.js';
import { CALLS, nameOf, page } from '../model/data.js';
import { nameElement } from '../names.js';
import { setting } from '../route.js';
import { showCount } from '../units.js';
import { changeFigures } from './change.js';
import { flowPicture } from './flow.js';
import { CALLS_COLUMN } from './functions.js';
import { emptyNotice, figure, placeElement, shareFigure, sumsCaveat } from './parts.js';
import { valueWithBar } from './parts.js';
import { byNumber, functionTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { Direction, FunctionSums, Neighbour } from '../model/measure.js' */
/** @import { Column } from './table.js' */

/**
 * The function that the address names or, without one, the costliest; -1 if there is none.
 * @param {Choice} choice
 */
function chosenFunction({ measure }) {
  const name = setting('function');
  if (name !== null) return page.functions.names.indexOf(name);
  return [...measure.functions.values()].sort((a, b) => b.self - a.self)[0]?.fn ?? -1;
}

/**
 * @param {Direction} direction
 * @param {Neighbour[]} neighbours
 * @param {FunctionSums} sums
 * @param {Choice} choice
 */
function neighbourList(direction, neighbours, sums, { measured, search }) {
  /** @type {Column<Neighbour>} */
  const valueColumn = {
    key: 'inclusive',
    title: 'Inclusive',
    fit: 'wide',
    compare: byNumber((row) => row.value),
    cell: (row) => valueWithBar(row.value, sums.inclusive, measured),
  };
  const rows = neighbours.filter(({ fn }) => search.matches(fn));
  return html('section', {},
    html('h3', {}, direction === 'callers' ? 'Callers' : 'Callees'),
    rows.length
      ? functionTable(direction, rows, [CALLS_COLUMN, valueColumn], valueColumn.key)
      : emptyNotice(neighbours.length ? 'None matches the search.' : 'None.'));
}

/**
 * @param {FunctionSums} sums
 * @param {Choice} choice
 */
function sumFigures(sums, choice) {
  return html('p', { class: 'figures' },
    page.diff && html('b', {}, choice.side ? 'After' : 'Before'),
    shareFigure('Inclusive', sums.inclusive, choice),
    shareFigure('Self', sums.self, choice),
    CALLS >= 0 && figure('Calls', html('b', {}, showCount(sums.calls))),
    sumsCaveat(choice));
}

/** @param {Choice} choice */
export function functionView(choice) {
  const { measure } = choice;
  const fn = chosenFunction(choice);
  if (fn < 0) return [emptyNotice('This profile has no such function.')];
  const sums = measure.functions.get(fn);
  const subject = html('div', { class: 'subject' },
    html('h2', {}, nameElement(nameOf(fn), Infinity)),
    placeElement(fn),
    page.diff && changeFigures(page.diff, fn, choice.metric),
    sums && sumFigures(sums, choice));
  if (!sums) {
    const where = page.diff ? 'on this side of the diff' : 'under these filters';
    return [subject, emptyNotice(`It does not appear ${where}.`)];
  }

  const callers = measure.neighbours(fn, 'callers');
  const callees = measure.neighbours(fn, 'callees');
  return [
    subject,
    flowPicture(sums, { callers, callees }, choice.measured),
    html('div', { class: 'neighbours' },
      neighbourList('callers', callers, sums, choice),
      neighbourList('callees', callees, sums, choice)),
  ];
}
