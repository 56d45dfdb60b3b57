/** What the address asks for, with defaults for all that it leaves out or gets wrong. */
import { labelFilters, setting } from '../route.js';
import { CALLS, page } from './data.js';
import { Measure } from './measure.js';
import { searchFor } from './search.js';

/** @import { Basis } from './changes.js' */
/** @import { Search } from './search.js' */

const VIEWS = /** @type {const} */ (['flame', 'bottom-up', 'functions', 'function', 'chains']);

/**
 * @typedef {object} Choice
 * @property {typeof VIEWS[number]} view
 * @property {number} metric the metric picked; it can be calls only in a diff
 * @property {number} measured the metric that gives frames their width
 * @property {number} side an index into the page's profiles
 * @property {Basis} basis what a diff compares
 * @property {boolean} averaged whether values are averaged over the runs, rather than summed
 * @property {Measure} measure
 * @property {Search} search
 */

/**
 * The metrics that can be chosen, the default first. In a diff without intervals, only changes in
 * calls can be proven.
 */
export function offeredMetrics() {
  const summed = [...page.metrics.keys()].filter((metric) => metric !== CALLS);
  if (CALLS < 0 || (summed.length && !page.diff)) return summed;
  return page.diff?.hasIntervals ? [...summed, CALLS] : [CALLS, ...summed];
}

/** @type {{key: string, measure: Measure} | undefined} */
let lastMeasure;

/**
 * @param {number} side
 * @param {number} metric
 * @param {boolean} averaged
 */
function measureOf(side, metric, averaged) {
  const filters = page.diff ? [] : labelFilters();
  const key = JSON.stringify([side, metric, filters, averaged]);
  if (lastMeasure?.key !== key) {
    lastMeasure = { key, measure: new Measure(page.profiles[side], metric, filters, averaged) };
  }
  return lastMeasure.measure;
}

/** @returns {Choice} */
export function currentChoice() {
  const offered = offeredMetrics();
  const view = VIEWS.find((name) => name === setting('view')) ?? 'flame';
  const metric = offered.find((i) => page.metrics[i].name === setting('metric')) ?? offered[0];
  const measured = metric === CALLS ? (offered.find((i) => i !== CALLS) ?? CALLS) : metric;
  const side = page.diff && setting('side') !== 'before' ? 1 : 0;
  const averaged = Boolean(page.diff) || setting('runs') === 'average';
  const basis = setting('basis') ?? (view === 'flame' ? 'inclusive' : 'self');
  return {
    view,
    metric,
    measured,
    side,
    basis: basis === 'self' ? 'self' : 'inclusive',
    averaged,
    measure: measureOf(side, measured, averaged),
    search: searchFor(setting('search') ?? ''),
  };
}
