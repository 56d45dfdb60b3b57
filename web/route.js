/**
 * Everything that the reader has chosen is stored in the address, after the "#". So every control
 * is a link, the back button undoes a choice, and any view can be sent to someone who has the file.
 */

/** @typedef {Record<string, string | null>} Changes null drops a setting */

/** The setting that filters by a label is named with this prefix and then the label's key. */
export const LABEL_PREFIX = 'label.';

function allSettings() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {string} name */
export function setting(name) {
  return allSettings().get(name);
}

/** @returns {[string, string][]} each label's key, and the value that it must have */
export function labelFilters() {
  return [...allSettings()]
    .filter(([name]) => name.startsWith(LABEL_PREFIX))
    .map(([name, value]) => [name.slice(LABEL_PREFIX.length), value]);
}

/** @param {Changes} changes */
export function address(changes) {
  const settings = allSettings();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) settings.delete(name);
    else settings.set(name, value);
  }
  return `#${settings}`;
}

/**
 * The address of another view, without the settings that belong to the current one.
 * @param {string} view
 * @param {Changes} changes
 */
export function viewAddress(view, changes = {}) {
  return address({ view, zoom: null, sort: null, basis: null, ...changes });
}

/** @param {string} name */
export function functionAddress(name) {
  return viewAddress('function', { function: name });
}

/** @param {string} name of a function */
export function sourceAddress(name) {
  return viewAddress('source', { function: name });
}

/** @param {Changes} changes */
export function go(changes) {
  location.hash = address(changes);
}

/**
 * Like `go`, but leaves no step for the back button.
 * @param {Changes} changes
 */
export function goInPlace(changes) {
  location.replace(address(changes));
}
