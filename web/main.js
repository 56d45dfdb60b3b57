/** Draws the page, and again whenever its address changes. */
import { byId, fill } from './dom.js';
import { pageHeader } from './header.js';
import { currentChoice } from './model/choice.js';
import { page } from './model/data.js';
import { goInPlace, setting } from './route.js';
import { choosers, tabs } from './toolbar.js';
import { chainsView } from './views/chains.js';
import { changesView } from './views/changes.js';
import { flameView } from './views/flame.js';
import { functionView } from './views/function.js';
import { functionsView } from './views/functions.js';
import { linesView } from './views/lines.js';
import { ownersView } from './views/owners.js';
import { emptyNotice } from './views/parts.js';
import { queriesView } from './views/queries.js';
import { runsView } from './views/runs.js';
import { sourceView } from './views/source.js';

/** @import { Choice } from './model/choice.js' */

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));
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
    case 'lines':
      return linesView(choice);
    case 'source':
      return sourceView(choice);
    case 'packages':
      return ownersView(choice);
    case 'queries':
      return queriesView(choice);
    case 'runs':
      return page.runs ? runsView(page.runs, choice) : [];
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
  fill(byId('page-header'), pageHeader(choice));
  fill(byId('tabs'), tabs(choice));
  fill(byId('choices'), choosers(choice));
  fill(byId('view'), viewFor(choice, viewLife.signal));
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? byId('view')).focus({ preventScroll: true });
  }
}

/**
 * Redraws the page when its address changes. A new view, function or zoom starts scrolled to the
 * top. Going back to an earlier one restores its scroll position and its focused link.
 */
function followAddress() {
  /** @type {Map<string, {top: number, link?: string | null}>} */
  const left = new Map();
  const place = () => JSON.stringify(['view', 'function', 'zoom', 'run'].map(setting));
  let current = place();
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', () => {
    const link = byId('view').querySelector('a:focus')?.getAttribute('href');
    left.set(current, { top: scrollY, link });
    current = place();
    draw();
    // Wait until a flame graph has been laid out; before that the page is too short to scroll.
    queueMicrotask(() => resume(left.get(current) ?? { top: 0 }));
  });
}

/** @param {{top: number, link?: string | null}} position */
function resume({ top, link }) {
  scrollTo(0, top);
  if (!link || document.activeElement !== byId('view')) return;
  const links = [...byId('view').querySelectorAll('a')];
  links.find((each) => each.getAttribute('href') === link)?.focus({ preventScroll: true });
}

function followSearchBox() {
  searchBox.addEventListener('input', () => goInPlace({ search: searchBox.value || null }));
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
  fill(byId('page-header'), pageHeader());
  byId('toolbar').hidden = true;
  fill(byId('view'), [emptyNotice('This profile is empty: nothing was recorded.')]);
}
