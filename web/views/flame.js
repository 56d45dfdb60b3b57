/** The flame graph, top-down or bottom-up, with what explains it. */
import { fill, html } from '../dom.js';
import { bottomUp, findFrame, topDown } from '../flame/frames.js';
import { FlameGraph } from '../flame/graph.js';
import { diffLegend, legendEntry, appearanceOf } from '../flame/appearance.js';
import { currentVisit } from '../history.js';
import { readChange } from '../model/changes.js';
import { nameOf, page } from '../model/data.js';
import { NONE } from '../model/stacks.js';
import { nameElement } from '../names.js';
import { address, functionAddress, go, setting } from '../route.js';
import { counted, shareInBrackets, showValue } from '../units.js';
import { WORDS } from '../words.js';
import { changeFigures } from './change.js';
import { caption, emptyNotice, estimatedBadge, placeElement, shareFigure } from './parts.js';
import { stacksCaveat } from './parts.js';

/** @import { Frame } from '../flame/frames.js' */
/** @import { Choice } from '../model/choice.js' */

/**
 * @param {Frame} frame
 * @param {Choice} choice
 */
function describeFrame({ fn, value, self }, choice) {
  const isRoot = fn === NONE;
  const label = page.diff && !isRoot ? `This stack, ${choice.side ? 'after' : 'before'}` : 'Total';
  const { measure } = choice;
  const exact = !page.diff && measure.profile.graph && !measure.profile.estimated
    && measure.functions.get(fn);
  return [
    html('div', { class: 'clamped' }, nameElement(isRoot ? 'all' : nameOf(fn))),
    html('p', { class: 'figures' },
      shareFigure(label, value, choice),
      self !== undefined && shareFigure(WORDS.self, self, choice),
      !isRoot && measure.profile.tree.estimated && estimatedBadge(),
      exact && shareFigure('Measured over all its calls', exact.inclusive, choice),
      placeElement(fn)),
    page.diff && !isRoot && changeFigures(page.diff, fn, choice.metric),
  ];
}

/**
 * The total of the stacks that hold a function that the search found. No stack is counted twice.
 * @param {Choice} choice
 */
function searchResult({ measure, measured, search }) {
  const { stacks, own, total } = measure;
  const matching = stacks.through(search.matches);
  const value = own.reduce((sum, each, node) => sum + each * matching[node], 0);
  const found = [...measure.functions.keys()].filter(search.matches).length;
  const text = `${counted(found, WORDS.noun)} found, on stacks worth `
    + showValue(value, measured) + shareInBrackets(value / total, measured);
  return html('strong', { role: 'status' },
    found
      ? legendEntry(text, ...(page.diff ? [] : ['--frame-match']))
      : `No ${WORDS.noun} matches.`);
}

/**
 * Whether a diff's header weighs the runs by path, or leaves out odd ones, as the frames don't.
 * @param {Choice} choice
 */
function headerWeighsRuns({ metric }) {
  if (!page.diff) return false;
  const { paths, totals } = page.diff;
  const mixesDiffer = paths.some(([, old, fresh]) => old * paths[0][2] !== fresh * paths[0][1]);
  return mixesDiffer || readChange(totals[metric]).isTrimmed;
}

/** @param {Choice} choice */
function flameCaption(choice) {
  const hasNegatives = choice.measure.own.some((value) => value < 0);
  const reading = choice.view === 'flame'
    ? WORDS.flame
    : 'The top row is where it was spent; below each function lie its callers.';
  return caption(
    stacksCaveat(choice),
    page.diff ? diffLegend(page.diff, choice) : !choice.search.active && reading,
    headerWeighsRuns(choice)
      && legendEntry('Widths count every run alike, so their total may differ from the one above.'),
    hasNegatives && legendEntry('Negative values, such as memory freed, take up width too.',
      ...(page.diff ? [] : ['--frame-negative'])),
    choice.search.active && searchResult(choice));
}

/**
 * The bar under the graph, which describes the zoomed frame, or the one selected by keyboard.
 * @param {Frame} zoomed
 * @param {Choice} choice
 */
function inspector(zoomed, choice) {
  const about = html('div', { class: 'about', 'aria-live': 'polite' });
  const open = html('a', { class: 'button' }, WORDS.neighbours);
  const reset = zoomed.parent && html('a', { class: 'button', href: address({ zoom: null }) },
    'Reset zoom');
  const keys = html('span', { class: 'keys' },
    html('kbd', {}, '← ↑ ↓ →'), ' move  ', html('kbd', {}, 'Enter'), ' zoom  ',
    html('kbd', {}, 'Esc'), ' reset  ', html('kbd', {}, 'C'), ` ${WORDS.callers.toLowerCase()}`);
  return {
    element: html('div', { class: 'inspector' },
      about, keys, html('div', { class: 'actions' }, open, reset)),
    /** @param {Frame} frame */
    show(frame) {
      fill(about, describeFrame(frame, choice));
      open.hidden = frame.fn === NONE;
      if (!open.hidden) open.href = functionAddress(nameOf(frame.fn));
    },
  };
}

/**
 * The frames of the chosen view, if that is a flame graph.
 * @param {Choice} choice
 */
export function flameOf({ view, measure: { stacks, own } }) {
  if (view === 'flame') return topDown(stacks, own);
  return view === 'bottom-up' ? bottomUp(stacks, own) : undefined;
}

/**
 * The function of the frame that is zoomed in on, or NONE.
 * @param {Choice} choice
 */
export function zoomedFunction(choice) {
  const flame = setting('zoom') && flameOf(choice);
  return flame ? findFrame(flame, setting('zoom')).fn : NONE;
}

/**
 * @param {Choice} choice
 * @param {AbortSignal} signal fires when the view is replaced
 */
export function flameView(choice, signal) {
  const flame = flameOf(choice);
  const visit = currentVisit();
  if (!flame?.root.weight) return [emptyNotice('Nothing to draw: every value here is zero.')];
  const zoomed = findFrame(flame, setting('zoom'));
  const bar = inspector(zoomed, choice);
  const graph = new FlameGraph(zoomed, {
    appearance: (frame) => appearanceOf(frame, choice),
    describe: (frame) => describeFrame(frame, choice),
    selected: visit.frame === undefined ? undefined : findFrame(flame, visit.frame),
    select(frame) {
      visit.frame = frame.key;
      bar.show(frame);
    },
    zoom: (frame) => go({ zoom: frame?.key ?? null }),
    open({ fn }) {
      if (fn !== NONE) location.hash = functionAddress(nameOf(fn));
    },
  }, signal);
  return [flameCaption(choice), graph.element, bar.element];
}
