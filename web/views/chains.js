/** The unique call chains, the costliest first. */
import { fill, html } from '../dom.js';
import { viewAddress } from '../route.js';
import { counted, showCount } from '../units.js';
import { paged } from './paged.js';
import { caption, emptyNotice, functionLink, placeElement } from './parts.js';
import { stacksCaveat, valueWithBar } from './parts.js';

/** @import { Choice } from '../model/choice.js' */

/** @typedef {{fn: number, times: number}} Step */

const CHAINS_AT_FIRST = 30;
const STEPS_AT_FIRST = 6;

/**
 * A chain's steps, leaf first. A run of calls from a function to itself becomes one step.
 * @param {Choice} choice
 * @param {number} leaf
 */
function stepsOf({ measure: { stacks } }, leaf) {
  /** @type {Step[]} */
  const steps = [];
  for (const node of stacks.chain(leaf)) {
    const last = steps.at(-1);
    if (last?.fn === stacks.functions[node]) last.times++;
    else steps.push({ fn: stacks.functions[node], times: 1 });
  }
  return steps;
}

/**
 * @param {Step} step
 * @param {Choice} choice
 */
function stepItem({ fn, times }, { search }) {
  const link = functionLink(fn);
  return html('li', {},
    search.active && search.matches(fn) ? html('mark', {}, link) : link,
    times > 1 && ` × ${showCount(times)}`,
    placeElement(fn));
}

/**
 * @param {Step[]} steps
 * @param {Choice} choice
 */
function stepList(steps, choice) {
  const shown = steps.length > STEPS_AT_FIRST + 2 ? STEPS_AT_FIRST : steps.length;
  const list = html('ol', {}, ...steps.slice(0, shown).map((step) => stepItem(step, choice)));
  if (shown < steps.length) {
    const button = html('button', { type: 'button' }, `${showCount(steps.length - shown)} more`);
    button.addEventListener('click', () => {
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
  const { measure, measured } = choice;
  const href = viewAddress('flame', { zoom: String(leaf) });
  return html('li', { class: 'chain' },
    html('div', { class: 'chain-figures' },
      html('b', {}, valueWithBar(measure.own[leaf], measure.total, measured)),
      html('a', { class: 'link', href }, 'Show in flame graph')),
    stepList(stepsOf(choice, leaf), choice));
}

/** @param {Choice} choice */
export function chainsView(choice) {
  const { own, stacks } = choice.measure;
  const matching = stacks.through(choice.search.matches);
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
