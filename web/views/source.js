/** One function's source, with each line's share. */
import { html } from '../dom.js';
import { page } from '../model/data.js';
import { lineSums, showLine } from '../model/lines.js';
import { setting } from '../route.js';
import { chosenFunction, functionSubject } from './function.js';
import { caption, emptyNotice, valueWithBar } from './parts.js';

/** @import { Child } from '../dom.js' */
/** @import { Choice } from '../model/choice.js' */
/** @import { LineSums } from '../model/lines.js' */

const NO_SOURCE = 'This page holds no source code. To put it in, make the page with '
  + '“xhstack report FILE --with-source -o PAGE.html”.';

/**
 * @param {LineSums | undefined} sums
 * @param {number} number 0 for none
 * @param {Child} text
 * @param {Choice} choice
 */
function sourceRow(sums, number, text, { measure, measured }) {
  /** @param {number} [value] */
  const cell = (value) =>
    html('td', {}, value ? valueWithBar(value, measure.total, measured) : null);
  return html('tr', { class: sums && 'sampled' }, cell(sums?.self), cell(sums?.inclusive),
    html('td', { class: 'muted' }, number ? String(number) : null),
    html('td', { class: 'code' }, text));
}

/**
 * The lines of the excerpt, and then those that it lacks: unknown ones, and those of other files.
 * @param {number} fn
 * @param {Choice} choice
 */
function sourceRows(fn, choice) {
  const { numbers = [], texts = [] } = page.sources?.[fn] ?? {};
  const lines = lineSums(choice.measure).filter((line) => line.fn === fn);
  const byNumber = new Map(lines
    .filter(({ file }) => file === page.functions.files[fn]).map((line) => [line.number, line]));
  /** @param {string} text */
  const remark = (text) => html('span', { class: 'muted' }, text);
  const excerpt = numbers.flatMap((number, i) => [
    i > 0 && number > numbers[i - 1] + 1 && sourceRow(undefined, 0, remark('⋯'), choice),
    sourceRow(byNumber.get(number), number, texts[i], choice),
  ]);
  const shown = new Set(numbers.map((number) => byNumber.get(number)));
  const others = lines.filter((line) => !shown.has(line))
    .sort((a, b) => Number(!a.number) - Number(!b.number) || a.number - b.number);
  return [...excerpt, ...others.map((line) => sourceRow(line, 0, remark(showLine(line)), choice))];
}

/**
 * Whether the page has the function's source or, in a page without any, at least its file's name.
 * @param {number} fn
 */
function hasSource(fn) {
  return Boolean(page.sources?.[fn]?.numbers.length ?? page.functions.files[fn]);
}

/** @param {Choice} choice */
export function sourceView(choice) {
  const fn = chosenFunction(choice, hasSource);
  if (fn < 0) {
    return [emptyNotice(setting('function') === null
      ? 'No function’s source was found when this page was made.'
      : 'This profile has no such function.')];
  }
  const caveat = page.sources ? page.sources[fn]?.caveat : NO_SOURCE;
  const titles = ['Self', 'Inclusive', 'Line', 'Source'];
  return [
    functionSubject(fn, choice),
    caveat && (page.sources ? html('ul', { class: 'notes' }, html('li', {}, caveat))
      : caption(caveat)),
    html('div', { class: 'listing', tabindex: 0, role: 'group', 'aria-label': 'Source' },
      html('table', { id: 'source' },
        html('thead', {}, html('tr', {}, ...titles.map((t) => html('th', { scope: 'col' }, t)))),
        html('tbody', {}, ...sourceRows(fn, choice)))),
  ];
}
