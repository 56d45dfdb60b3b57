/** Numbers and metrics, in words for people. */
import { page } from './model/data.js';

const METRIC_TITLES = new Map([
  ['samples', 'Samples'],
  ['wt', 'Wall time'],
  ['cpu', 'CPU time'],
  ['mu', 'Memory'],
  ['pmu', 'Peak memory'],
  ['live', 'Live memory'],
  ['allocated', 'Allocated'],
  ['held', 'Memory in use'],
  ['values', 'Values'],
  ['ct', 'Calls'],
]);

const WHOLE_NUMBERS = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

/** @param {number} metric */
export function metricTitle(metric) {
  const { name } = page.metrics[metric];
  return METRIC_TITLES.get(name) ?? name;
}

/** @param {number} number */
function threeDigits(number) {
  const size = Math.abs(number);
  return size >= 99.95 ? WHOLE_NUMBERS.format(number) : number.toFixed(size >= 9.995 ? 1 : 2);
}

/** @param {number} number */
export function showCount(number) {
  if (Number.isNaN(number)) return '–';
  return Number.isInteger(number) ? WHOLE_NUMBERS.format(number || 0) : threeDigits(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${showCount(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/**
 * Shows a number in the smallest unit in which it needs at most three digits, as the text reports
 * do.
 * @param {number} number in the first unit
 * @param {number} step from each unit to the next
 * @param {string[]} units
 */
function scaled(number, step, units) {
  if (!number) return showCount(number);
  let unit = 0;
  while (Math.abs(number) / step ** unit >= 999.5 && unit < units.length - 1) unit++;
  return `${unit ? threeDigits(number / step ** unit) : showCount(number)} ${units[unit]}`;
}

/** @param {number} bytes */
export function showBytes(bytes) {
  return scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
}

/** @param {number} nanoseconds */
export function showDuration(nanoseconds) {
  return scaled(nanoseconds, 1000, ['ns', 'µs', 'ms', 's']);
}

/**
 * @param {number} value
 * @param {number} metric
 */
export function showValue(value, metric) {
  switch (page.metrics[metric].unit) {
    case 'nanoseconds':
      return showDuration(value);
    case 'microseconds':
      return scaled(value, 1000, ['µs', 'ms', 's']);
    case 'bytes':
      return showBytes(value);
    default:
      return showCount(value);
  }
}

/**
 * The time that samples stand for; empty if the metric isn't samples, or their period is unknown.
 * @param {number} value
 * @param {number} metric
 * @param {{periodNs: number}} profile
 */
export function showSampledTime(value, metric, { periodNs }) {
  return periodNs && page.metrics[metric].name === 'samples' ? showDuration(value * periodNs) : '';
}

/** @param {number} share 1 is the whole */
export function showShare(share) {
  if (!Number.isFinite(share)) return '–';
  return `${(Math.abs(share) < 0.0005 ? 0 : share * 100).toFixed(1)}%`;
}

/**
 * Whether it is `mu`: what was allocated, less what was freed. Its total can be a small difference
 * of large numbers, so no share of it means anything, and none is shown.
 * @param {number} metric
 */
export function isNetMemory(metric) {
  return page.metrics[metric].name === 'mu';
}

/**
 * A value, and its share of a whole if the metric has shares.
 * @param {number} value
 * @param {number} whole
 * @param {number} metric
 */
export function showWithShare(value, whole, metric) {
  return showValue(value, metric) + (isNetMemory(metric) ? '' : ` · ${showShare(value / whole)}`);
}

/**
 * A share in brackets, to follow a text; empty if the metric has no shares.
 * @param {number} share
 * @param {number} metric
 */
export function shareInBrackets(share, metric) {
  return isNetMemory(metric) ? '' : ` (${showShare(share)})`;
}

/**
 * @param {number} number
 * @param {(size: number) => string} show
 */
export function signed(number, show) {
  return (number > 0 ? '+' : number < 0 ? '−' : '') + show(Math.abs(number));
}
