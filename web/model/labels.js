/**
 * Choosing samples by their labels. As in src/profile/filter.h, a fact about a whole profile counts
 * as a label on each of its samples.
 */
import { page } from './data.js';
import { openedProfile } from './runs.js';

/** @import { ProfileData } from './data.js' */

/** @typedef {[key: string, value: string][]} Filters an empty value asks for no such label */

/**
 * @param {Filters} filters
 * @param {Record<string, string | undefined>[]} sources of labels; the first that has a key counts
 */
export function passesFilters(filters, ...sources) {
  return filters.every(([key, value]) =>
    (sources.find((labels) => Object.hasOwn(labels, key))?.[key] ?? '') === value);
}

/**
 * The labels that have the same value in every sample. The others are offered as filters.
 * @param {ProfileData} profile
 * @returns {[string, string][]}
 */
export function commonLabels({ tree }) {
  const [first = {}, ...rest] = [...new Set(tree.sampleLabelSets)].map((i) => tree.labelSets[i]);
  return Object.entries(first).filter(([key, value]) => rest.every((set) => set[key] === value));
}

/** For the costliest paths, the sum of each one's runs. None while a single run is opened. */
export function pathProfiles() {
  return (!openedProfile() && page.runs?.paths) || [];
}

/**
 * The profile that the filters are to be applied to.
 * @param {number} side
 * @param {Filters} filters
 */
export function profileFor(side, filters) {
  const path = new Map(filters).get('path');
  return openedProfile() ?? pathProfiles().find(({ facts }) => (facts.path ?? '') === path)
    ?? page.profiles[side];
}

/**
 * @param {ProfileData} profile
 * @param {string} key
 * @param {number} metric
 * @param {Filters} filters
 * @returns {Map<string, number>} by the label's value, which is empty where it is absent
 */
function sumsByLabel({ tree, graph, facts }, key, metric, filters) {
  const bySet = new Map();
  (graph?.self ?? tree.values)[metric].forEach((value, row) => {
    const set = tree.sampleLabelSets[row] ?? 0;
    bySet.set(set, (bySet.get(set) ?? 0) + value);
  });
  const sums = new Map();
  for (const [set, sum] of bySet) {
    if (!passesFilters(filters, tree.labelSets[set], facts)) continue;
    const value = tree.labelSets[set][key] ?? '';
    sums.set(value, (sums.get(value) ?? 0) + sum);
  }
  return sums;
}

/**
 * What each of a label's values adds up to under the other labels' filters, the largest first.
 * `whole` is more than their sum only if there are paths that the page has no profile of.
 * @param {string} key
 * @param {number} metric
 * @param {Filters} filters
 * @param {ProfileData} [stretch] the profile of the stretch of time that is picked, if one is
 */
export function labelTotals(key, metric, filters, stretch) {
  const others = filters.filter(([other]) => other !== key);
  /** @param {ProfileData} profile */
  const sumsOf = (profile) => sumsByLabel(profile, key, metric, others);
  /** @param {Map<string, number>} sums */
  const sumOf = (sums) => [...sums.values()].reduce((sum, value) => sum + value, 0);
  const sums = sumsOf(stretch ?? profileFor(0, others));
  let whole = sumOf(sums);
  if (key === 'path' && pathProfiles().length && [...sums.keys()].every((value) => !value)) {
    sums.clear();
    for (const path of pathProfiles()) sums.set(path.facts.path ?? '', sumOf(sumsOf(path)));
    // Stacks that were estimated path by path need not add up to those estimated from the sum.
    const runs = pathProfiles().reduce((sum, profile) => sum + profile.runs, 0);
    if (runs === page.profiles[0].runs) whole = sumOf(sums);
  }
  return { totals: [...sums].sort((a, b) => b[1] - a[1]), whole, rest: whole - sumOf(sums) };
}

/**
 * The keys of the labels that are worth a menu.
 * @param {Filters} filters
 */
export function varyingLabels(filters) {
  const profile = openedProfile() ?? page.profiles[0];
  const { labelSets, sampleLabelSets } = profile.tree;
  const common = new Map(commonLabels(profile));
  const keys = [...new Set(sampleLabelSets)].flatMap((set) => Object.keys(labelSets[set]));
  return [...new Set([
    ...(pathProfiles().length ? ['path'] : []),
    ...keys.filter((key) => !common.has(key)),
    ...filters.map(([key]) => key),
  ])];
}
