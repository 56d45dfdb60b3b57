/** The menus that pick a label's value, and what says that only a part of the profile is shown. */
import { html } from '../dom.js';
import { IDLE_LABEL, page } from '../model/data.js';
import { labelTotals, pathProfiles } from '../model/labels.js';
import { openedProfile } from '../model/runs.js';
import { clip } from '../names.js';
import { LABEL_PREFIX, address, go, labelFilters, setting } from '../route.js';
import { pickedStretch } from '../timeline/stretch.js';
import { shareInBrackets } from '../units.js';
import { emptyNotice } from './parts.js';

/** @import { Choice } from '../model/choice.js' */

/**
 * @param {string} key
 * @param {string | null} value
 */
function labelChanges(key, value) {
  // Each path has a tree of its own, in which the zoom's key would be another frame.
  const zoom = key === 'path' && pathProfiles().length ? null : setting('zoom');
  return { [LABEL_PREFIX + key]: value, zoom };
}

/**
 * @param {string} key
 * @param {Choice} choice
 */
export function labelMenu(key, { measured, filters, measure }) {
  // The paths' own profiles have no times, and nor have some metrics.
  const followsStretch = pickedStretch() && !openedProfile() && !Number.isNaN(measure.total)
    && !(key === 'path' && pathProfiles().length);
  const stretch = followsStretch ? measure.profile : undefined;
  const { totals, whole, rest } = labelTotals(key, measured, filters, stretch);
  const chosen = setting(LABEL_PREFIX + key);
  const noun = key.replaceAll('_', ' ');
  /** @param {string} value */
  const title = (value) => clip(value, 80) || `No ${noun}`;
  const entries = totals.map(([value, total]) => [value, shareInBrackets(total / whole, measured)]);
  if (chosen !== null && !totals.some(([value]) => value === chosen)) {
    entries.push([chosen, stretch ? ' (not in this stretch)' : ' (not found)']);
  }
  const menu = html('select', { id: LABEL_PREFIX + key, 'aria-label': key },
    html('option', {}, `Any ${noun}`),
    ...entries.map(([value, share]) => html('option', {}, title(value) + share)),
    rest !== 0 && html('option', { disabled: 'disabled' },
      `Others${shareInBrackets(rest / whole, measured)}`));
  menu.selectedIndex = 1 + entries.findIndex(([value]) => value === chosen);
  menu.addEventListener('change', () => {
    go(labelChanges(key, entries[menu.selectedIndex - 1]?.[0] ?? null));
  });
  return menu;
}

/** @param {[string, string]} filter */
function describeFilter([key, value]) {
  if (key === IDLE_LABEL && !value) return 'threads that were not idle';
  return value ? `${key} = ${clip(value, 200)}` : `no ${key}`;
}

/** The filters that the page was made with, and those of the address, each with its way out. */
export function filterNotices() {
  return [
    page.filters.length > 0 && html('p', { class: 'filters' },
      'Made with ', html('b', {}, page.filters.join(' '))),
    ...labelFilters().map((filter) => html('p', { class: 'filters' },
      page.diff ? 'Not applied, as a diff is filtered only by “xhstack diff --label”: ' : 'Only ',
      html('b', {}, describeFilter(filter)), ' ',
      html('a', { class: 'link', href: address(labelChanges(filter[0], null)) }, 'Remove'))),
  ];
}

/**
 * Takes a view's place when no sample passes the filters.
 * @param {Choice} choice
 */
export function nothingLeftNotice({ filters }) {
  const path = new Map(filters).get('path');
  const wasLeftOut = path && page.runs?.rows.some(({ facts }) => facts.path === path)
    && !pathProfiles().some(({ facts }) => facts.path === path);
  return emptyNotice(wasLeftOut
    ? `This page holds no profile of that path alone. Make one with “--label path=${path}”.`
    : `Nothing in this profile has ${filters.map(describeFilter).join(' and ')}.`);
}
