/** The tabs, and the controls that choose what they show. */
import { html } from './dom.js';
import { commonLabels } from './header.js';
import { VIEWS, offeredMetrics } from './model/choice.js';
import { CALLS, IDLE_LABEL, page } from './model/data.js';
import { HAS_LINES } from './model/lines.js';
import { labelTotals } from './model/measure.js';
import { GROUPINGS } from './model/owners.js';
import { clip } from './names.js';
import { LABEL_PREFIX, address, go, setting, viewAddress } from './route.js';
import { metricTitle, showShare } from './units.js';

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
    functions: 'Functions',
    function: 'Callers',
    chains: 'Chains',
    lines: 'Lines',
    source: 'Source',
    packages: GROUPING_TITLES[GROUPINGS[0]],
    queries: 'Queries',
    runs: 'Runs',
  };
  return Object.entries(titles).filter(([view]) => VIEWS.includes(view)).map(([view, title]) =>
    optionLink(`view-${view}`, title, viewAddress(view), view === choice.view));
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

/**
 * @param {string} key
 * @param {[string, number][]} totals for each of the label's values
 * @param {number} whole
 */
function labelMenu(key, totals, whole) {
  const name = LABEL_PREFIX + key;
  const menu = html('select', { id: name, 'aria-label': key },
    html('option', {}, `Any ${key}`),
    ...totals.map(([value, total]) =>
      html('option', {}, `${clip(value, 80)} (${showShare(total / whole)})`)));
  menu.selectedIndex = 1 + totals.findIndex(([value]) => value === setting(name));
  menu.addEventListener('change', () => {
    go({ [name]: totals[menu.selectedIndex - 1]?.[0] ?? null });
  });
  return menu;
}

function idleSwitcher() {
  const name = LABEL_PREFIX + IDLE_LABEL;
  return html('div', { class: 'switch', role: 'group', 'aria-label': 'idle threads' },
    optionLink('idle-shown', 'With idle', address({ [name]: null }), setting(name) === null),
    optionLink('idle-hidden', 'Without', address({ [name]: '' }), setting(name) === ''));
}

/** @param {Choice} choice */
function labelMenus({ measure: { profile }, measured }) {
  const common = new Map(commonLabels(profile));
  const whole = profile.tree.values[measured].reduce((sum, value) => sum + value, 0);
  return [...labelTotals(profile, measured)]
    .filter(([key]) => !common.has(key))
    .map(([key, totals]) => (key === IDLE_LABEL ? idleSwitcher() : labelMenu(key, totals, whole)));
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
    choice.measure.profile.runs > 1 && switcher('runs', [['sum', 'Sum'], ['average', 'Average']],
      choice.averaged ? 'average' : 'sum'),
    metrics.length > 1 && switcher('metric', metrics, page.metrics[choice.metric].name),
  ];
}
