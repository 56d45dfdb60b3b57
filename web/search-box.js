/** The search box: typing filters or marks, and Enter goes from one match to the next. */
import { byId } from './dom.js';
import { currentChoice } from './model/choice.js';
import { address, go, goInPlace, setting } from './route.js';
import { flameOf } from './views/flame.js';
import { WORDS } from './words.js';

/** @import { Search } from './model/search.js' */

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));
searchBox.ariaLabel = `Search ${WORDS.noun}s`;
searchBox.placeholder = `${searchBox.ariaLabel}  /`;

/** @type {string | undefined} the address that the search box last went to */
let searchedAddress;

/**
 * A search is one step for the back button, however many keys it takes.
 * @param {import('./route.js').Changes} changes
 */
function goSearching(changes) {
  (address({}) === searchedAddress ? goInPlace : go)(changes);
  searchedAddress = address({});
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} index of the current one, or -1
 * @param {boolean} backwards
 * @returns {Item | undefined}
 */
function nextInRing(items, index, backwards) {
  return items.at(backwards ? Math.max(index, 0) - 1 : (index + 1) % items.length);
}

/** @param {boolean} backwards */
function markNextMatch(backwards) {
  const view = byId('view');
  const marksOnly = view.querySelector('mark, .neighbours');
  const matches = [...view.querySelectorAll(marksOnly ? 'mark' : 'tbody tr')];
  const index = matches.findIndex((match) => match.classList.contains('current-match'));
  const next = nextInRing(matches, index, backwards);
  matches[index]?.classList.remove('current-match');
  next?.classList.add('current-match');
  next?.scrollIntoView({ block: 'nearest' });
}

/** @param {boolean} backwards */
function goToNextMatch(backwards) {
  const choice = currentChoice();
  if (!choice.search.active) return;
  const keys = flameOf(choice)?.matches(choice.search.matches);
  if (!keys) markNextMatch(backwards);
  const zoom = keys && nextInRing(keys, keys.indexOf(setting('zoom') ?? ''), backwards);
  if (zoom) goSearching({ zoom });
}

/** @param {Search} search */
export function showSearch({ mistake }) {
  const query = setting('search') ?? '';
  if (searchBox.value !== query) searchBox.value = query;
  searchBox.setAttribute('aria-invalid', String(Boolean(mistake)));
  byId('search-mistake').textContent = mistake && `Not a valid regular expression: ${mistake}.`;
}

export function followSearchBox() {
  searchBox.addEventListener('input', () => goSearching({ search: searchBox.value || null }));
  searchBox.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && !event.isComposing) goToNextMatch(event.shiftKey);
  });
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === searchBox || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  });
}
