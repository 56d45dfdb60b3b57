/** Showing long names in little room. */
import { html } from './dom.js';

const MOST_JOINTS = 100;

/**
 * Splits off what says least: PHP's namespace, or all of C++'s and Rust's scopes but the last.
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
 * As much of a name as fits, giving up its scope first, then its class, and its end last.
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
 * Lets a line break where a name has its joints.
 * @param {string} text
 */
function breakable(text) {
  const pieces = text.split(/(\\|::)/);
  if (pieces.length > MOST_JOINTS) return [text];
  return pieces.flatMap((piece, i) => (i % 2 ? [piece, html('wbr')] : [piece]));
}

/**
 * A name with its scope played down.
 * @param {string} name
 * @param {number} room in characters
 */
export function nameElement(name, room = 400) {
  const [scope, rest] = splitScope(clip(name, room));
  const scopeElement = scope && html('span', { class: 'scope' }, ...breakable(scope));
  return html('span', { class: 'name' }, scopeElement, ...breakable(rest));
}
