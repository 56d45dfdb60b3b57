/** Which functions the search box asks for. */
import { page } from './data.js';

/**
 * @typedef {object} Search
 * @property {boolean} active false with nothing to look for; then every function matches
 * @property {string} mistake what is wrong with a regular expression; empty if nothing is
 * @property {(fn: number) => boolean} matches
 * @property {(text: string) => boolean} matchesText
 */

/**
 * Only a query between slashes is a regular expression. Any other is matched literally, since PHP's
 * and C++'s names are full of backslashes and brackets.
 * @param {string} query
 * @returns {RegExp | string} the pattern, or what is wrong with it
 */
function patternOf(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1] ?? query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  try {
    return new RegExp(source, 'i');
  } catch (error) {
    // Some browsers repeat the pattern before the reason.
    return String(error).replace(/^.*: /s, '').toLowerCase();
  }
}

/**
 * @param {string} typed
 * @returns {Search}
 */
export function searchFor(typed) {
  const query = typed.trim();
  const pattern = patternOf(query);
  if (!query || typeof pattern === 'string') {
    const mistake = typeof pattern === 'string' ? pattern : '';
    return { active: false, mistake, matches: () => true, matchesText: () => true };
  }
  const { names, files } = page.functions;
  // File names are searched only if the query looks like one. Otherwise "redis" would find every
  // function that was built in a folder of that name.
  const inFiles = /[./]/.test(query) && !/^\/.+\/$/.test(query);
  const found = names.map((name, fn) => pattern.test(name) || (inFiles && pattern.test(files[fn])));
  return {
    active: true,
    mistake: '',
    matches: (fn) => found[fn],
    matchesText: (text) => pattern.test(text),
  };
}
