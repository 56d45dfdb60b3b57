/**
 * Where the reader was at each step of the browser's history: how far scrolled, what had the
 * keyboard, and whatever else a view asks to have remembered. The back button brings it all back.
 */
import { byId } from './dom.js';
import { setting } from './route.js';

/**
 * @typedef {object} Visit
 * @property {number} [top] how far it was scrolled when it was left
 * @property {string | number} [focus] an element's id, or its position among the view's controls
 * @property {string | null} [frame] the key of the flame graph's selected frame
 * @property {Set<number>} openedChains by their leaves
 */

/** @type {Map<number, Visit>} by the number that each step of the history holds as its state */
const visits = new Map();

function enterVisit() {
  if (!visits.has(history.state)) history.replaceState(Math.random(), '');
  const entered = visits.get(history.state) ?? { openedChains: new Set() };
  visits.set(history.state, entered);
  return entered;
}

let presentVisit = enterVisit();

export function currentVisit() {
  return presentVisit;
}

/** @returns {HTMLElement[]} */
function viewControls() {
  return [.../** @type {NodeListOf<HTMLElement>} */ (byId('view').querySelectorAll('a, button'))];
}

function leaveVisit() {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  presentVisit.top = scrollY;
  presentVisit.focus = focused ? focused.id || viewControls().indexOf(focused) : -1;
}

/** @param {number} top where to scroll to, unless this step was visited before */
function resumeVisit(top) {
  const { focus = -1 } = presentVisit;
  scrollTo(0, presentVisit.top ?? top);
  (typeof focus === 'string' ? document.getElementById(focus) : viewControls()[focus])
    ?.focus({ preventScroll: true });
}

/**
 * Redraws the page when its address changes. A new view, function or zoom starts at the top.
 * @param {() => void} redraw
 */
export function followAddress(redraw) {
  const place = () => JSON.stringify(['view', 'function', 'zoom', 'run'].map(setting));
  let shown = place();
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', () => {
    const top = place() === shown ? scrollY : 0;
    shown = place();
    leaveVisit();
    presentVisit = enterVisit();
    redraw();
    // Wait until a flame graph has been laid out; before that the page is too short to scroll.
    queueMicrotask(() => resumeVisit(top));
  });
}
