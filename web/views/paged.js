/** Shows a long list a part at a time. */
import { html } from '../dom.js';
import { showCount } from '../units.js';

/** @type {Map<string, number>} each list's length so far, which the back button restores */
const grownLengths = new Map();

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} atFirst how many to show
 * @param {HTMLElement} list
 * @param {HTMLElement} holder the part of the list that takes the items
 * @param {(item: Item) => HTMLElement} render
 */
export function paged(items, atFirst, list, holder, render) {
  const key = list.id + location.hash;
  const button = html('button', { class: 'button show-more', type: 'button' });
  /** @param {number} length */
  function growTo(length) {
    for (const item of items.slice(holder.childElementCount, length)) holder.append(render(item));
    button.textContent = `Show more (${showCount(items.length - length)} left)`;
    button.hidden = length >= items.length;
  }
  button.addEventListener('click', () => {
    const length = holder.childElementCount;
    grownLengths.set(key, 2 * length);
    growTo(2 * length);
    holder.children[length].querySelector('a')?.focus();
  });
  growTo(grownLengths.get(key) ?? atFirst);
  return html('div', { class: 'paged' }, list, button);
}
