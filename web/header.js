/** The top of the page: what was measured, and the caveats that go with it. */
import { html } from './dom.js';
import { readChange } from './model/changes.js';
import { offeredMetrics } from './model/choice.js';
import { CALLS, IDLE_LABEL, page } from './model/data.js';
import { commonLabels } from './model/labels.js';
import { address } from './route.js';
import { counted, metricTitle, showCount, showDuration, showSampledTime } from './units.js';
import { isNetMemory, showBytes, showShare, showValue } from './units.js';
import { showInterval, verdictElement } from './views/change.js';
import { trailSummary } from './views/changes.js';
import { filterNotices } from './views/filters.js';
import { openedRunNotice } from './views/runs.js';

/** @import { Choice } from './model/choice.js' */
/** @import { DiffData, ProfileData } from './model/data.js' */
/** @import { Measure } from './model/measure.js' */

/** @typedef {[label: string, text: string | false | 0]} Fact one with no text is left out */

const UNPROVEN_NOTE = 'With one run on a side, times are unproven: they may be noise. '
  + 'Give a folder of several runs for each side.';

const NET_MEMORY_NOTE = 'Memory here is what was allocated less what was freed, so it has no '
  + 'shares, and a function can lead with memory that another soon frees. Peak memory (pmu) shows '
  + 'who raised the peak, xhstack run --allocations who made what is still live, and xhstack heap '
  + 'who holds it.';

/** @param {Fact[]} facts */
function factList(facts) {
  return html('dl', { class: 'facts' }, ...facts.map(([label, text]) =>
    (text ? html('div', {}, html('dt', {}, label), html('dd', {}, text)) : null)));
}

/**
 * @param {Measure} measure
 * @returns {Fact[]}
 */
function activityFacts(measure) {
  const metric = page.metrics.findIndex(({ name }) => name === 'samples');
  if (metric < 0) return [];
  const { running, waiting, idle } = measure.activity(metric);
  /** @param {number} count */
  const part = (count) => {
    const time = showSampledTime(count, metric, measure.profile);
    const share = showShare(count / measure.totalOf(metric));
    return time ? `${time} (${share})` : share;
  };
  if (!running && !waiting) return [];
  return [['Running', part(running)], ['Waiting', part(waiting)], ['Idle', idle && part(idle)]];
}

/**
 * The totals of what is chosen.
 * @param {Choice} choice
 * @returns {Fact[]}
 */
function totalFacts({ measure, averaged, runs }) {
  const metrics = new Set([...offeredMetrics(), CALLS].filter((metric) => metric >= 0));
  /** @type {(metric: number) => Fact} */
  const total = (metric) => [metricTitle(metric), showValue(measure.totalOf(metric), metric)];
  const { durationNs } = measure.profile;
  return [
    [averaged ? 'Average of' : 'Sum of', runs > 1 && `${showCount(runs)} runs`],
    ...[...metrics].map(total),
    ...activityFacts(measure),
    ['Duration', runs && durationNs && showDuration(durationNs / (averaged ? runs : 1))],
  ];
}

/**
 * @param {ProfileData} profile
 * @returns {Fact[]}
 */
function profileFacts(profile) {
  const { startMs, periodNs } = profile;
  const named = new Map([...commonLabels(profile), ...Object.entries(profile.facts)]);
  named.delete(IDLE_LABEL);
  /** @type {(pair: [string, string]) => Fact} */
  const capitalised = ([key, text]) => [
    key.charAt(0).toUpperCase() + key.slice(1).replaceAll('_', ' '),
    key === 'peak_memory' ? showBytes(Number(text)) : text,
  ];
  return [
    ['Sampled every', periodNs && showDuration(periodNs)],
    ...[...named].map(capitalised),
    ['Started', startMs && `${new Date(startMs).toISOString().slice(0, 19).replace('T', ' ')} UTC`],
  ];
}

/**
 * How each metric's total changed. In a diff, these are also the links that choose the metric.
 * @param {DiffData} diff
 * @param {number | undefined} current
 */
function totalChanges(diff, current) {
  const cards = offeredMetrics().map((metric) => {
    const { name } = page.metrics[metric];
    const change = readChange(diff.totals[metric]);
    /** @param {number} value */
    const show = (value) => showValue(value, metric);
    const interval = showInterval(change, show);
    const link = { id: `metric-${name}`, href: address({ metric: name }) };
    return html('a', { ...link, 'aria-current': metric === current && 'true' },
      html('p', {}, `${metricTitle(metric)} `, verdictElement(change)),
      html('b', {}, `${show(change.before)} → ${show(change.after)}`),
      interval && html('p', { class: 'muted' }, `95%: ${interval}`));
  });
  return html('div', { class: 'totals', role: 'group', 'aria-label': 'metric' }, ...cards);
}

/** @param {Choice} [choice] absent for an empty profile */
export function pageHeader(choice) {
  const title = page.title || (page.diff ? 'Diff' : 'Profile');
  document.title = `${title} · xhstack`;
  const [first, second] = page.profiles;
  const notes = [
    ...(page.diff?.hasIntervals === false ? [UNPROVEN_NOTE] : []),
    ...page.notes,
    ...(choice && isNetMemory(choice.metric) ? [NET_MEMORY_NOTE] : []),
  ];
  /** @param {ProfileData} profile */
  const runsOf = ({ runs }) => counted(runs, 'run');
  return [
    html('div', { class: 'title' },
      html('h1', { class: 'clamped' }, title),
      html('span', { class: 'maker' }, `xhstack ${page.version}`)),
    factList(second
      ? [['Before', runsOf(first)], ['After', runsOf(second)]]
      : [...(choice ? totalFacts(choice) : []), ...profileFacts(choice?.measure.profile ?? first)]),
    ...filterNotices(),
    openedRunNotice(),
    page.diff && totalChanges(page.diff, choice?.metric),
    page.diff && choice?.view === 'flame' && trailSummary(page.diff, choice.metric),
    notes.length > 0 && html('ul', { class: 'notes', 'aria-label': 'Notes' },
      ...notes.map((note) => html('li', {}, note))),
  ];
}
