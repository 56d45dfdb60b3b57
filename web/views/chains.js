/** The unique call chains, the costliest first. */
import { fill, html } from '../dom.js';
import { currentVisit } from '../history.js';
import { lineAt, showLine } from '../model/lines.js';
import { setting, viewAddress } from '../route.js';
import { counted, showCount } from '../units.js';
import { paged } from './paged.js';
import { caption, emptyNotice, functionLink, placeElement } from './parts.js';
import { stacksCaveat, valueWithBar } from './parts.js';

/** @import { Choice } from '../model/choice.js' */

/** @import { Measure } from '../model/measure.js' */

/** @typedef {{fn: number, line?: string, times: number}} Step */

const CHAINS_AT_FIRST = 30;
const STEPS_AT_FIRST = 6;

/**
 * The measure whose chains are listed: that of the lines, if the reader asks for them.
 * @param {Choice} choice
 * @returns {Measure}
 */
function chainsMeasure({ measure }) {
  return (setting('frames') === 'lines' && measure.byLine) || measure;
}

/**
 * A chain's steps, leaf first. A run of equal frames becomes one step.
 * @param {Choice} choice
 * @param {number} leaf
 */
function stepsOf(choice, leaf) {
  const { stacks } = chainsMeasure(choice);
  const byLine = stacks !== choice.measure.stacks;
  /** @type {Step[]} */
  const steps = [];
  let previous = -1;
  for (const frame of stacks.chain(leaf).map((node) => stacks.functions[node])) {
    if (frame === previous) steps[steps.length - 1].times++;
    else if (byLine) steps.push({ fn: lineAt(frame).fn, line: showLine(lineAt(frame)), times: 1 });
    else steps.push({ fn: frame, times: 1 });
    previous = frame;
  }
  return steps;
}

/**
 * @param {Step} step
 * @param {Choice} choice
 */
function stepItem({ fn, line, times }, { search }) {
  const link = functionLink(fn);
  return html('li', {},
    search.active && search.matches(fn) ? html('mark', {}, link) : link,
    times > 1 && ` × ${showCount(times)}`,
    line ? html('span', { class: 'place' }, line) : placeElement(fn));
}

/**
 * @param {number} leaf
 * @param {Choice} choice
 */
function stepList(leaf, choice) {
  const steps = stepsOf(choice, leaf);
  const { openedChains } = currentVisit();
  const { active, matches } = choice.search;
  const firstMatch = active ? steps.findIndex(({ fn }) => matches(fn)) : -1;
  const atFirst = Math.max(STEPS_AT_FIRST, firstMatch + 1);
  const shown = steps.length > atFirst + 2 && !openedChains.has(leaf) ? atFirst : steps.length;
  const list = html('ol', {}, ...steps.slice(0, shown).map((step) => stepItem(step, choice)));
  if (shown < steps.length) {
    const button = html('button', { type: 'button' }, `${showCount(steps.length - shown)} more`);
    button.addEventListener('click', () => {
      openedChains.add(leaf);
      fill(list, steps.map((step) => stepItem(step, choice)));
      list.children[shown].querySelector('a')?.focus();
    });
    list.append(html('li', {}, button));
  }
  return list;
}

/**
 * @param {number} leaf
 * @param {Choice} choice
 */
function chainItem(leaf, choice) {
  const measure = chainsMeasure(choice);
  const href = viewAddress('flame', { zoom: String(leaf) });
  return html('li', { class: 'chain' },
    html('div', { class: 'chain-figures' },
      html('b', {}, valueWithBar(measure.own[leaf], measure.total, choice.measured)),
      measure === choice.measure && html('a', { class: 'link', href }, 'Show in flame graph')),
    stepList(leaf, choice));
}

/** @param {Choice} choice */
export function chainsView(choice) {
  const { own, stacks } = chainsMeasure(choice);
  const { matches } = choice.search;
  const matching = stacks.through(
    stacks === choice.measure.stacks ? matches : (line) => matches(lineAt(line).fn));
  const leaves = [...own.keys()].filter((node) => own[node] !== 0 && matching[node]);
  if (!leaves.length) return [emptyNotice('No chain matches.')];
  leaves.sort((a, b) => own[b] - own[a]);

  const list = html('ol', { class: 'chains' });
  return [
    caption(stacksCaveat(choice), `${counted(leaves.length, 'unique chain')}. `
      + 'Each starts with the function that was running, and goes on to its callers.'),
    paged(leaves, CHAINS_AT_FIRST, list, list, (leaf) => chainItem(leaf, choice)),
  ];
}
