/**
 * Draws a function between its callers and callees. Each is joined to it by a ribbon, whose
 * thickness shows the cost of those calls.
 */
import { html, svg } from '../dom.js';
import { nameOf } from '../model/data.js';
import { nameElement, shortName } from '../names.js';
import { functionAddress } from '../route.js';
import { showCount, showValue, showWithShare } from '../units.js';
import { WORDS } from '../words.js';

/** @import { Direction, FunctionSums, Neighbour } from '../model/measure.js' */

/** @typedef {{label: HTMLElement, value: number, own?: boolean}} Branch */

const BRANCHES_DRAWN = 6;
const LABEL_HEIGHT = 38;
const TRUNK_HEIGHT = 96;
const RIBBON_GAP = 8;

/**
 * The largest callers or callees, with all the rest added up as one more.
 * @param {Neighbour[]} neighbours
 * @returns {Branch[]}
 */
function branchesOf(neighbours) {
  const drawn = neighbours.length > BRANCHES_DRAWN + 1 ? BRANCHES_DRAWN : neighbours.length;
  /** @type {Branch[]} */
  const branches = neighbours.slice(0, drawn).map(({ fn, value }) => {
    const name = nameOf(fn);
    const link = { class: 'name', href: functionAddress(name), title: name };
    return { label: html('a', link, shortName(name)), value };
  });
  const rest = neighbours.slice(drawn);
  if (rest.length) {
    const label = html('span', {}, `${showCount(rest.length)} others`);
    branches.push({ label, value: rest.reduce((sum, { value }) => sum + value, 0) });
  }
  return branches;
}

/**
 * A band across a picture 100 units wide.
 * @param {number} from its top at the left
 * @param {number} to its top at the right
 * @param {number} thickness
 */
function ribbonPath(from, to, thickness) {
  const [fromBottom, toBottom] = [from + thickness, to + thickness];
  return `M0,${from} C50,${from} 50,${to} 100,${to} V${toBottom} `
    + `C50,${toBottom} 50,${fromBottom} 0,${fromBottom} Z`;
}

/**
 * The callers or the callees: their labels on one side, and their ribbons, which meet on the other.
 * @param {Direction} direction
 * @param {Branch[]} branches
 * @param {(value: number) => string} describe
 */
function fan(direction, branches, describe) {
  const weight = branches.reduce((sum, { value }) => sum + Math.abs(value), 0) || 1;
  const list = html('ul');
  const picture = svg('svg', { preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  const thicknesses = branches.map(({ value }) => (TRUNK_HEIGHT * Math.abs(value)) / weight);
  const heights = thicknesses.map((thickness) => Math.max(thickness + RIBBON_GAP, LABEL_HEIGHT));
  const height = heights.reduce((sum, each) => sum + each, 0);

  let rowTop = 0;
  let trunkTop = (height - TRUNK_HEIGHT) / 2;
  branches.forEach(({ label, value, own }, i) => {
    const from = rowTop + (heights[i] - thicknesses[i]) / 2;
    const d = ribbonPath(from, trunkTop, Math.max(thicknesses[i], 1));
    const ribbon = svg('path', { d, class: own && 'own' });
    const item = html('li', { style: `height: ${heights[i]}px` },
      label, html('span', { class: 'muted' }, describe(value)));
    item.addEventListener('pointerenter', () => ribbon.classList.add('lit'));
    item.addEventListener('pointerleave', () => ribbon.classList.remove('lit'));
    picture.append(ribbon);
    list.append(item);
    rowTop += heights[i];
    trunkTop += thicknesses[i];
  });
  picture.setAttribute('viewBox', `0 0 100 ${height}`);
  picture.setAttribute('height', String(height));
  return html('div', { class: `fan ${direction}` }, list, picture);
}

/**
 * @param {FunctionSums} sums
 * @param {Record<Direction, Neighbour[]>} neighbours
 * @param {number} metric
 */
export function flowPicture({ fn, self, inclusive }, { callers, callees }, metric) {
  /** @param {number} value */
  const describe = (value) => showWithShare(value, inclusive, metric);
  const own = { label: html('span', {}, WORDS.ownPart), value: self, own: true };
  return html('div', { class: 'flow', role: 'group', 'aria-label': `${WORDS.neighbours}, drawn` },
    callers.length ? fan('callers', branchesOf(callers), describe) : html('div'),
    html('div', { class: 'hub' },
      html('div', { class: 'clamped' }, nameElement(shortName(nameOf(fn)))),
      html('b', {}, showValue(inclusive, metric))),
    fan('callees', [...branchesOf(callees), own], describe));
}
