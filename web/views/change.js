/** Shows one change as text. Wherever colour tells the direction, an arrow tells it too. */
import { html } from '../dom.js';
import { changeOf, isProven } from '../model/changes.js';
import { CALLS } from '../model/data.js';
import { showCount, showShare, showValue, signed } from '../units.js';
import { figure } from './parts.js';

/** @import { Basis, Change } from '../model/changes.js' */
/** @import { DiffData } from '../model/data.js' */

/** @typedef {(value: number) => string} ShowValue */

/**
 * Returns the function that formats a diff's values for functions.
 * @param {DiffData} diff
 * @param {number} metric
 * @returns {ShowValue}
 */
export function diffValueFormatter(diff, metric) {
  return (value) => (diff.inShares ? `${value.toFixed(2)}%` : showValue(value, metric));
}

/** @param {Change} change */
export function showRelative({ before, after, relative }) {
  if (before === 0 && after !== 0) return 'new';
  if (after === 0 && before !== 0) return 'gone';
  return signed(relative, showShare);
}

/**
 * @param {Change} change
 * @param {ShowValue} show
 */
export function showInterval({ interval }, show) {
  return interval?.map((end) => signed(end, show)).join(' to ') ?? '';
}

/**
 * The number of calls, on both sides if it differs.
 * @param {Change} calls
 */
export function showCallChange({ before, after, difference }) {
  return difference ? `${showCount(before)} → ${showCount(after)}` : showCount(after);
}

/**
 * Shows the relative change if it is proven, and otherwise why it isn't.
 * @param {Change} change
 */
export function verdictElement(change) {
  if (isProven(change)) {
    const [style, arrow] = change.verdict === 'grew' ? ['more', '▲'] : ['less', '▼'];
    const title = change.isTrimmed && 'An odd run would hide this, so each side’s lowest and '
      + 'highest run are left out.';
    const text = `${arrow} ${showRelative(change)}${change.isTrimmed ? '*' : ''}`;
    return html('span', { class: style, title }, text);
  }
  const doubt = change.verdict === 'noise' ? 'within noise' : `${showRelative(change)}, unproven`;
  return html('span', { class: 'muted' }, change.difference ? doubt : 'same');
}

/**
 * All that is known of how a function changed.
 * @param {DiffData} diff
 * @param {number} fn
 * @param {number} metric
 */
export function changeFigures(diff, fn, metric) {
  /** @type {(label: string, compared: number, basis: Basis) => HTMLElement} */
  const one = (label, compared, basis) => {
    const change = changeOf(diff, fn, compared, basis);
    const show = diffValueFormatter(diff, compared);
    return figure(label, `${show(change.before)} → ${show(change.after)} `, verdictElement(change));
  };
  return html('p', { class: 'figures' },
    metric !== CALLS && one('Inclusive', metric, 'inclusive'),
    metric !== CALLS && one('Self', metric, 'self'),
    CALLS >= 0 && one('Calls', CALLS, 'self'));
}
