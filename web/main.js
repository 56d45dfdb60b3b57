/** Draws the page, and again whenever its address changes. */
import { fill, part } from './dom.js';
import { masthead } from './masthead.js';
import { currentChoice } from './model/choice.js';
import { page } from './model/data.js';
import { amend, setting } from './route.js';
import { choosers, tabs } from './toolbar.js';
import { chainsView } from './views/chains.js';
import { changesView } from './views/changes.js';
import { flameView } from './views/flame.js';
import { functionView } from './views/function.js';
import { functionsView } from './views/functions.js';
import { emptyNotice } from './views/parts.js';

/** @import { Choice } from './model/choice.js' */

const searchBox = /** @type {HTMLInputElement} */ (part('search'));
let viewLife = new AbortController();

/**
 * @param {Choice} choice
 * @param {AbortSignal} signal
 */
function viewFor(choice, signal) {
  switch (choice.view) {
    case 'functions':
      return page.diff ? changesView(page.diff, choice) : functionsView(choice);
    case 'function':
      return functionView(choice);
    case 'chains':
      return chainsView(choice);
    default:
      return flameView(choice, signal);
  }
}

function draw() {
  const choice = currentChoice();
  const focused = document.activeElement;
  viewLife.abort();
  viewLife = new AbortController();
  searchBox.value = setting('search') ?? '';
  searchBox.setAttribute('aria-invalid', String(choice.search.invalid));
  fill(part('masthead'), masthead(choice));
  fill(part('tabs'), tabs(choice));
  fill(part('choices'), choosers(choice));
  fill(part('view'), viewFor(choice, viewLife.signal));
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? part('view')).focus({ preventScroll: true });
  }
}

/** Each view, function and zoom starts at the top; going back to it finds it as it was left. */
function followAddress() {
  /** @type {Map<string, {top: number, link?: string | null}>} */
  const left = new Map();
  const place = () => JSON.stringify(['view', 'function', 'zoom'].map(setting));
  let current = place();
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', () => {
    const link = part('view').querySelector('a:focus')?.getAttribute('href');
    left.set(current, { top: scrollY, link });
    current = place();
    draw();
    // After a flame graph has taken its height.
    queueMicrotask(() => resume(left.get(current) ?? { top: 0 }));
  });
}

/** @param {{top: number, link?: string | null}} position */
function resume({ top, link }) {
  scrollTo(0, top);
  if (!link || document.activeElement !== part('view')) return;
  const links = [...part('view').querySelectorAll('a')];
  links.find((each) => each.getAttribute('href') === link)?.focus({ preventScroll: true });
}

function followSearchBox() {
  searchBox.addEventListener('input', () => amend({ search: searchBox.value || null }));
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === searchBox || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  });
}

if (page.metrics.length && page.functions.names.length) {
  followAddress();
  followSearchBox();
  draw();
} else {
  fill(part('masthead'), masthead());
  part('toolbar').hidden = true;
  fill(part('view'), [emptyNotice('This profile is empty: nothing was recorded.')]);
}
