/** The tabs, and the controls that choose what they show. */
import { html } from './dom.js';
import { VIEWS, offeredMetrics } from './model/choice.js';
import { CALLS, IDLE_LABEL, nameOf, page } from './model/data.js';
import { varyingLabels } from './model/labels.js';
import { HAS_LINES } from './model/lines.js';
import { GROUPINGS } from './model/owners.js';
import { LABEL_PREFIX, address, setting, viewAddress } from './route.js';
import { metricTitle } from './units.js';
import { labelMenu } from './views/filters.js';
import { zoomedFunction } from './views/flame.js';
import { WORDS } from './words.js';

/** @import { Choice } from './model/choice.js' */

/** @type {Record<string, string>} */
const GROUPING_TITLES = { package: 'Packages', module: 'Modules', file: 'Files' };

/**
 * @param {string} id lets the link get its focus back when the page is drawn again
 * @param {string} title
 * @param {string} href
 * @param {boolean} current
 */
function optionLink(id, title, href, current) {
  return html('a', { id, href, 'aria-current': current && 'true' }, title);
}

/** @param {Choice} choice */
export function tabs(choice) {
  const titles = {
    flame: 'Flame graph',
    'bottom-up': 'Bottom-up',
    functions: WORDS.listTab,
    function: WORDS.neighboursTab,
    chains: 'Chains',
    timeline: 'Timeline',
    lines: 'Lines',
    source: 'Source',
    packages: GROUPING_TITLES[GROUPINGS[0]],
    queries: 'Queries',
    runs: 'Runs',
  };
  const zoomed = zoomedFunction(choice);
  /** @param {string} view */
  const href = (view) => viewAddress(view,
    zoomed >= 0 && (view === 'function' || view === 'source') ? { function: nameOf(zoomed) } : {});
  return Object.entries(titles).filter(([view]) => VIEWS.includes(view)).map(([view, title]) =>
    optionLink(`view-${view}`, title, href(view), view === choice.view));
}

/**
 * @param {string} name of the setting
 * @param {[value: string, title: string][]} options
 * @param {string} current
 * @param {Record<string, null>} dropped settings to clear, as the switch changes their meaning
 */
function switcher(name, options, current, dropped = {}) {
  return html('div', { class: 'switch', role: 'group', 'aria-label': name },
    ...options.map(([value, title]) => optionLink(
      `${name}-${value}`, title, address({ [name]: value, ...dropped }), value === current)));
}

function idleSwitcher() {
  const name = LABEL_PREFIX + IDLE_LABEL;
  return html('div', { class: 'switch', role: 'group', 'aria-label': 'idle threads' },
    optionLink('idle-shown', 'With idle', address({ [name]: null }), setting(name) === null),
    optionLink('idle-hidden', 'Without', address({ [name]: '' }), setting(name) === ''));
}

/** @param {Choice} choice */
function labelMenus(choice) {
  return varyingLabels(choice.filters)
    .map((key) => (key === IDLE_LABEL ? idleSwitcher() : labelMenu(key, choice)));
}

/** @param {Choice} choice */
function diffSwitchers({ view, metric, side, basis }) {
  const compares = view !== 'function' && view !== 'chains' && metric !== CALLS;
  return [
    view !== 'functions' && switcher('side', [['before', 'Before'], ['after', 'After']],
      side ? 'after' : 'before', { zoom: null }),
    compares && switcher('basis', [['self', 'Self'], ['inclusive', 'Inclusive']], basis),
  ];
}

/**
 * The controls that only one view has.
 * @param {Choice} choice
 */
function viewSwitchers({ view, grouping, charge }) {
  if (view === 'chains' && HAS_LINES) {
    return [switcher('frames', [['functions', 'By function'], ['lines', 'By line']],
      setting('frames') === 'lines' ? 'lines' : 'functions')];
  }
  if (view !== 'packages') return [];
  return [
    GROUPINGS.length > 1
      && switcher('by', GROUPINGS.map((name) => [name, GROUPING_TITLES[name]]), grouping),
    grouping === 'package' && switcher('charge',
      [['helpers', 'With helpers'], ['builtins', 'With builtins'], ['none', 'Alone']], charge),
  ];
}

/** @param {Choice} choice */
export function choosers(choice) {
  if (page.diff) return diffSwitchers(choice);
  if (choice.view === 'runs') return [];
  /** @type {[string, string][]} */
  const metrics = offeredMetrics().map((i) => [page.metrics[i].name, metricTitle(i)]);
  return [
    ...viewSwitchers(choice),
    ...labelMenus(choice),
    choice.runs > 1 && switcher('runs', [['sum', 'Sum'], ['average', 'Average']],
      choice.averaged ? 'average' : 'sum'),
    metrics.length > 1 && switcher('metric', metrics, page.metrics[choice.metric].name),
  ];
}
