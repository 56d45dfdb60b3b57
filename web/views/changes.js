/** A diff's tables: the trail that explains its total, its paths, functions and calls. */
import { html } from '../dom.js';
import { changeOf, edgeChanges, isProven, neighbourChanges, readChange } from '../model/changes.js';
import { CALLS } from '../model/data.js';
import { address } from '../route.js';
import { counted, showCount, showShare, showValue, signed } from '../units.js';
import { diffValueFormatter, showCallChange, showInterval, verdictElement } from './change.js';
import { caption, emptyNotice, functionLink, sumsCaveat } from './parts.js';
import { byNumber, functionTable } from './table.js';

/** @import { Change } from '../model/changes.js' */
/** @import { Choice } from '../model/choice.js' */
/** @import { DiffData, TrailStep } from '../model/data.js' */
/** @import { Column } from './table.js' */

/** @typedef {{fn: number, change: Change, calls: Change | null}} ChangeRow */

/**
 * Noise ranks below all else, however large it is.
 * @param {Change} a
 * @param {Change} b
 */
function compareImportance(a, b) {
  return Number(b.verdict === 'noise') - Number(a.verdict === 'noise')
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
      cell: ({ calls }) => calls && showCallChange(calls),
    },
  ];
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
function fixedTable(id, title, headings, rows) {
  const head = html('tr', {}, ...headings.map((text) => html('th', { scope: 'col' }, text)));
  return html('section', { class: 'explanation' }, html('h3', {}, title),
    html('table', { id }, html('thead', {}, head), html('tbody', {}, ...rows)));
}

/** @param {import('../dom.js').Child[]} cells */
function tableRow(...cells) {
  return html('tr', {}, ...cells.map((cell) => html('td', {}, cell)));
}

/**
 * @param {DiffData} diff
 * @param {TrailStep} step
 * @param {number} metric
 */
function trailRow(diff, { edge, level, certainty, isBranch, isEnd }, metric) {
  const changes = edgeChanges(diff.edges[edge]);
  const { difference, isTrimmed } = changes[metric];
  const place = { class: isBranch ? 'step branch' : 'step', style: `--level: ${level}` };
  const change = signed(difference, diffValueFormatter(diff, metric)) + (isTrimmed ? '*' : '');
  return tableRow(
    html('div', place, functionLink(diff.edges[edge][1])),
    html(isEnd ? 'b' : 'span', {}, change),
    showShare(difference / readChange(diff.totals[metric]).difference),
    html('span', { class: certainty !== 'proven' && 'muted' }, certainty),
    CALLS >= 0 ? showCallChange(changes[CALLS]) : '');
}

/**
 * Hides rows behind one that opens them.
 * @param {HTMLElement[]} rows
 * @param {number} level
 */
function foldedRows(rows, level) {
  const button = html('button', { class: 'muted' }, `… through ${counted(rows.length, 'call')}`);
  const folded = tableRow(html('div', { class: 'step', style: `--level: ${level}` }, button),
    '', '', '', '');
  button.addEventListener('click', () => {
    folded.replaceWith(...rows);
    rows[0].querySelector('a')?.focus();
  });
  return folded;
}

/**
 * @param {DiffData} diff
 * @param {number} metric
 */
function trailTable(diff, metric) {
  const steps = diff.trails[metric];
  const rows = steps.map((step) => trailRow(diff, step, metric));
  const shown = [];
  for (let first = 0, end = 0; first < steps.length; first = end) {
    while (steps[end].isRelay) end++;
    if (end - first > 1) shown.push(foldedRows(rows.slice(first, end), steps[first].level));
    else shown.push(...rows.slice(first, end));
    shown.push(rows[end++]);
  }
  return steps.length > 1 && fixedTable('trail', 'Where the change comes from',
    ['Call', 'Change', 'Share', 'How sure', CALLS >= 0 ? 'Calls' : ''], shown);
}

/**
 * Where the trail ends, in one line.
 * @param {DiffData} diff
 * @param {number} metric
 */
export function trailSummary(diff, metric) {
  const steps = diff.trails[metric];
  const ends = steps.filter(({ isEnd }) => isEnd).flatMap(({ edge, certainty }, i) => {
    const { difference } = edgeChanges(diff.edges[edge])[metric];
    const size = signed(difference, diffValueFormatter(diff, metric));
    return [i ? ', ' : '', functionLink(diff.edges[edge][1]), ` ${size} (${certainty})`];
  });
  const whole = html('a', { class: 'link', href: address({ view: 'functions', search: null }) },
    'Follow the trail');
  return steps.length > 1
    && html('p', { class: 'cause' }, 'The change leads to ', ...ends, '. ', whole);
}

/**
 * @param {DiffData} diff
 * @param {number} metric
 */
function pathTable(diff, metric) {
  const rows = diff.paths.map(([path, before, after, ...totals]) => {
    const change = readChange(totals[metric]);
    const oneSided = html('span', { class: 'muted' }, before ? 'only before' : 'only after');
    return tableRow(path || '(no path)', `${showCount(before)} → ${showCount(after)}`,
      before ? showValue(change.before, metric) : '', after ? showValue(change.after, metric) : '',
      before && after ? verdictElement(change) : oneSided);
  });
  return rows.length > 0
    && fixedTable('paths', 'Path by path', ['Path', 'Runs', 'Before', 'After', 'Verdict'], rows);
}

/**
 * A function's callers and callees on both sides, with how the calls between them changed.
 * @param {DiffData} diff
 * @param {number} fn
 * @param {number} metric
 */
export function neighbourChangeTables(diff, fn, metric) {
  return /** @type {const} */ (['callers', 'callees']).map((direction) => {
    const rows = neighbourChanges(diff, fn, direction).map(({ fn: other, changes }) =>
      ({ fn: other, change: changes[metric], calls: changes[CALLS] ?? null }));
    return html('section', { class: 'explanation' },
      html('h3', {}, direction === 'callers' ? 'Callers' : 'Callees'),
      rows.length
        ? functionTable(direction, rows, changeColumns(diff, metric), 'verdict')
        : emptyNotice('None.'));
  });
}

/**
 * @param {DiffData} diff
 * @param {number} metric
 * @param {ChangeRow[]} rows
 */
function countChanges(diff, metric, rows) {
  const proven = showCount(rows.filter(({ change }) => isProven(change)).length);
  const all = counted(rows.length, 'function');
  if (diff.hasIntervals) return `A change is proven in ${proven} of ${all}.`;
  const differing = showCount(rows.filter(({ change }) => change.difference).length);
  const what = metric === CALLS ? 'The number of calls' : 'The value';
  return `${what} differs in ${differing} of ${all}.`;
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
  return [
    !search.active && trailTable(diff, metric),
    !search.active && pathTable(diff, metric),
    caption(
      sumsCaveat(choice),
      countChanges(diff, metric, rows),
      diff.inShares && 'Values are shares of each recording’s samples.'),
    functionTable('changes', rows, changeColumns(diff, metric), 'verdict'),
  ];
}
