/** Showing long names in little room. */
import { html } from './dom.js';

const MOST_JOINTS = 100;

/**
 * Splits off the least informative part of a name: PHP's namespace, or in C++ and Rust, all scopes
 * but the last.
 * @param {string} name
 * @returns {[string, string]}
 */
export function splitScope(name) {
  const match = /^(?:[A-Za-z_]\w*\\(?!x[0-9a-f]{2}))+|^(?:\w+::(?=\w+::))+/.exec(name);
  const scope = match && match[0].length < name.length ? match[0] : '';
  return [scope, name.slice(scope.length)];
}

/** @param {string} name */
export function shortName(name) {
  return splitScope(name)[1];
}

/**
 * @param {string} text
 * @param {number} room in characters
 */
export function clip(text, room) {
  if (text.length <= room) return text;
  return `${text.slice(0, room - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/**
 * As much of a name as fits. The scope is dropped first, then the class, and only then is the end
 * cut off.
 * @param {string} name
 * @param {number} room in characters
 */
export function fitName(name, room) {
  if (name.length <= room) return name;
  const short = shortName(name);
  const method = /^\w+(::[^/]+)$/.exec(short)?.[1] ?? '';
  if (method && method.length + 4 <= room) {
    return clip(short.slice(0, -method.length), room - method.length) + method;
  }
  return clip(short, room);
}

/**
 * What related functions have in common: their class, or a prefix such as "dict" in "dictFind".
 * @param {string} name
 */
export function family(name) {
  return /^\w+(?=::)|[A-Za-z][a-z]*/.exec(shortName(name))?.[0] ?? '';
}

/**
 * Lets a long name wrap onto the next line between its parts.
 * @param {string} text
 */
function breakable(text) {
  const pieces = text.split(/(\\|::)/);
  if (pieces.length > MOST_JOINTS) return [text];
  return pieces.flatMap((piece, i) => (i % 2 ? [piece, html('wbr')] : [piece]));
}

/**
 * An element for a name, in which the scope is fainter than the rest.
 * @param {string} name
 * @param {number} room in characters
 */
export function nameElement(name, room = 400) {
  const [scope, rest] = splitScope(clip(name, room));
  const scopeElement = scope && html('span', { class: 'scope' }, ...breakable(scope));
  return html('span', { class: 'name' }, scopeElement, ...breakable(rest));
}
