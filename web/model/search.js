/** Which functions the search box asks for. */
import { page } from './data.js';

/**
 * @typedef {object} Search
 * @property {boolean} active false with nothing to look for; then every function matches
 * @property {boolean} invalid it is a regular expression with a mistake in it
 * @property {(fn: number) => boolean} matches
 * @property {(text: string) => boolean} matchesText
 */

/**
 * Only a query between slashes is a regular expression. Any other is matched literally, since PHP's
 * and C++'s names are full of backslashes and brackets.
 * @param {string} query
 * @returns {RegExp | null}
 */
function patternOf(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1] ?? query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  try {
    return new RegExp(source, 'i');
  } catch {
    return null;
  }
}

/**
 * @param {string} query
 * @returns {Search}
 */
export function searchFor(query) {
  const pattern = patternOf(query);
  if (!query || !pattern) {
    return { active: false, invalid: !pattern, matches: () => true, matchesText: () => true };
  }
  const { names, files } = page.functions;
  // File names are searched only if the query looks like one. Otherwise "redis" would find every
  // function that was built in a folder of that name.
  const inFiles = /[./]/.test(query) && !/^\/.+\/$/.test(query);
  const found = names.map((name, fn) => pattern.test(name) || (inFiles && pattern.test(files[fn])));
  return {
    active: true,
    invalid: false,
    matches: (fn) => found[fn],
    matchesText: (text) => pattern.test(text),
  };
}
