/** Pieces that several views use. */
import { html } from '../dom.js';
import { nameOf, placeOf } from '../model/data.js';
import { nameElement } from '../names.js';
import { functionAddress } from '../route.js';
import { isNetMemory, shareInBrackets, showSampledTime, showShare, showValue } from '../units.js';

/** @import { Child } from '../dom.js' */
/** @import { Choice } from '../model/choice.js' */

/** @param {Child[]} children */
export function caption(...children) {
  return html('p', { class: 'caption' }, ...children.map((child) =>
    (typeof child === 'string' && child ? html('span', {}, child) : child)));
}

/** @param {string} text */
export function emptyNotice(text) {
  return html('p', { class: 'empty' }, text);
}

export function estimatedBadge() {
  return html('span', { class: 'badge' }, 'Estimated');
}

/**
 * The caveat for whatever shows whole stacks.
 * @param {Choice} choice
 */
export function stacksCaveat({ measure }) {
  return measure.profile.tree.estimated && html('span', {}, estimatedBadge(),
    ' The trace has only caller–callee pairs, so these stacks are inferred, and callers may be '
    + 'wrong. For exact stacks, trace with xhstack run --paths.');
}

/**
 * The caveat for a view of functions or of caller/callee pairs. These are exact if the page has the
 * graph from which the tree was estimated.
 * @param {Choice} choice
 */
export function sumsCaveat({ measure: { profile } }) {
  return profile.estimated && html('span', {}, estimatedBadge(),
    ' These figures come from inferred stacks.');
}

/** @param {number} fn */
export function functionLink(fn) {
  return html('a', { href: functionAddress(nameOf(fn)) }, nameElement(nameOf(fn)));
}

/** @param {number} fn */
export function placeElement(fn) {
  return placeOf(fn) ? html('span', { class: 'place' }, placeOf(fn)) : null;
}

/**
 * A value, and a bar that shows its share of a whole.
 * @param {number} value
 * @param {number} whole
 * @param {number} metric
 */
export function valueWithBar(value, whole, metric) {
  if (isNetMemory(metric)) return html('span', {}, showValue(value, metric));
  const filled = Math.min(Math.abs(value / whole) || 0, 1) * 100;
  return html('span', {}, showValue(value, metric),
    html('span', { class: 'share', style: `--share: ${filled}%` }, showShare(value / whole)));
}

/**
 * @param {string} label
 * @param {Child[]} children
 */
export function figure(label, ...children) {
  return html('span', {}, html('span', { class: 'muted' }, `${label} `), ...children);
}

/**
 * A value and its share of the profile's total.
 * @param {string} label
 * @param {number} value
 * @param {Choice} choice
 */
export function shareFigure(label, value, { measure, measured }) {
  const share = value / measure.total;
  const time = value && showSampledTime(value, measured, measure.profile);
  return figure(label, html('b', {}, showValue(value, measured)),
    time ? ` (${showShare(share)}, ${time})` : shareInBrackets(share, measured));
}
