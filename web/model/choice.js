/** What the address asks for, with defaults for all that it leaves out or gets wrong. */
import { labelFilters, setting } from '../route.js';
import { TIMELINE } from '../timeline/log.js';
import { pickedStretch, profileOfStretch } from '../timeline/stretch.js';
import { CALLS, IS_HEAP, page } from './data.js';
import { profileFor } from './labels.js';
import { HAS_LINES } from './lines.js';
import { Measure } from './measure.js';
import { CHARGES, GROUPINGS } from './owners.js';
import { QUERIES } from './queries.js';
import { openedProfile } from './runs.js';
import { searchFor } from './search.js';

/** @import { Basis } from './changes.js' */
/** @import { Filters } from './labels.js' */
/** @import { Search } from './search.js' */

/** The views that this profile has the data for. */
export const VIEWS = [
  'flame', 'functions', 'function',
  // A holder's name is its whole chain already.
  ...(IS_HEAP ? [] : ['bottom-up', 'chains']),
  ...(TIMELINE ? ['timeline'] : []),
  ...(HAS_LINES ? ['lines', 'source'] : []),
  ...(GROUPINGS.length && !IS_HEAP ? ['packages'] : []),
  ...(QUERIES.size && !page.diff ? ['queries'] : []),
  ...(page.runs ? ['runs'] : []),
];

/**
 * @typedef {object} Choice
 * @property {string} view
 * @property {number} metric the metric picked; it can be calls only in a diff
 * @property {number} measured the metric that gives frames their width
 * @property {number} side an index into the page's profiles
 * @property {Basis} basis what a diff compares
 * @property {boolean} averaged whether values are averaged over the runs, rather than summed
 * @property {string} grouping what the view of packages adds up by
 * @property {typeof CHARGES[number]} charge what that view counts for its caller
 * @property {Filters} filters
 * @property {number} runs how many are added up; 0 if a filter leaves an unknown number of them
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
 * @param {Filters} filters
 * @param {boolean} averaged
 */
function measureOf(side, metric, filters, averaged) {
  const stretch = openedProfile() ? undefined : pickedStretch();
  const key = JSON.stringify([side, stretch, setting('run'), metric, filters, averaged]);
  if (lastMeasure?.key !== key) {
    const profile = TIMELINE && stretch
      ? profileOfStretch(page.profiles[0], TIMELINE, stretch)
      : profileFor(side, filters);
    lastMeasure = { key, measure: new Measure(profile, metric, filters, averaged) };
  }
  return lastMeasure.measure;
}

/**
 * @param {number} side
 * @param {Filters} filters
 */
function countRuns(side, filters) {
  const { runs, facts } = profileFor(side, filters);
  const splitsRuns = runs > 1 && filters.some(([key, value]) =>
    (facts[key] ?? '') !== value && page.runs?.rows.some((run) => run.facts[key]));
  return splitsRuns ? 0 : runs;
}

/** @returns {Choice} */
export function currentChoice() {
  const offered = offeredMetrics();
  const view = VIEWS.find((name) => name === setting('view')) ?? 'flame';
  const metric = offered.find((i) => page.metrics[i].name === setting('metric')) ?? offered[0];
  const measured = metric === CALLS ? (offered.find((i) => i !== CALLS) ?? CALLS) : metric;
  const side = page.diff && setting('side') !== 'before' ? 1 : 0;
  const filters = page.diff ? [] : labelFilters();
  const runs = countRuns(side, filters);
  const averaged = Boolean(page.diff) || (setting('runs') === 'average' && runs > 1);
  const basis = setting('basis') ?? (view === 'flame' ? 'inclusive' : 'self');
  const grouping = GROUPINGS.find((name) => name === setting('by')) ?? GROUPINGS[0];
  return {
    view,
    metric,
    measured,
    side,
    basis: basis === 'self' ? 'self' : 'inclusive',
    averaged,
    grouping,
    charge: (grouping === 'package' && CHARGES.find((name) => name === setting('charge')))
      || CHARGES[0],
    filters,
    runs,
    measure: measureOf(side, measured, filters, averaged),
    search: searchFor(setting('search') ?? ''),
  };
}
