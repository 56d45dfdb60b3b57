/**
 * An interactive flame graph, for the pointer and the arrow keys. Its element is as tall as its
 * deepest stack, but its canvas is only as tall as the window, and is repainted as the page
 * scrolls.
 */
import { fill, html } from '../dom.js';
import { WORDS } from '../words.js';
import { boxAt, boxBeside, layOut } from './layout.js';
import { ROW_HEIGHT, paint } from './paint.js';

/** @import { Child } from '../dom.js' */
/** @import { Frame } from './frames.js' */
/** @import { Box } from './layout.js' */
/** @import { Appearance } from './paint.js' */

/**
 * @typedef {object} GraphOwner
 * @property {(frame: Frame) => Appearance} appearance
 * @property {(frame: Frame) => Child[]} describe for a tooltip
 * @property {Frame} [selected] the frame to start with the keyboard on, if not the zoomed one
 * @property {(frame: Frame) => void} select the keyboard has moved to it
 * @property {(frame: Frame | null) => void} zoom null to see everything
 * @property {(frame: Frame) => void} open its function's callers and callees
 */

/**
 * When the page scrolls to follow the keyboard, the frame stays this many pixels away from the
 * window's edges, so that the bars there don't cover it.
 */
const SCROLL_MARGIN = 120;

export class FlameGraph {
  #canvas = html('canvas', {
    id: 'flame',
    tabindex: 0,
    role: 'application',
    'aria-label': 'Flame graph. Arrow keys move, Enter zooms in, Escape zooms out, C opens '
      + `the ${WORDS.neighbours.toLowerCase()}.`,
  });
  #tooltip = html('div', { class: 'tooltip', role: 'tooltip', hidden: 'hidden' });
  element = html('div', { class: 'flame' }, this.#canvas, this.#tooltip);

  /** @type {Box[][]} */
  #rows = [];
  /** @type {Box | undefined} */
  #selected;
  /** @type {Box | undefined} */
  #hovered;
  #zoomed;
  #owner;

  /**
   * @param {Frame} zoomed
   * @param {GraphOwner} owner
   * @param {AbortSignal} signal fires when its element leaves the page
   */
  constructor(zoomed, owner, signal) {
    this.#zoomed = zoomed;
    this.#owner = owner;
    this.#listen(signal);
    // Wait until the caller has put the element in the page; before that it has no width.
    queueMicrotask(() => this.#layOut());
  }

  /** @param {AbortSignal} signal */
  #listen(signal) {
    const repaint = () => this.#paint();
    addEventListener('resize', () => this.#layOut(), { signal });
    addEventListener('scroll', () => this.#hover(undefined), { signal });
    addEventListener('scroll', repaint, { signal });
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', repaint, { signal });
    this.#canvas.addEventListener('focus', repaint);
    this.#canvas.addEventListener('blur', repaint);
    this.#canvas.addEventListener('keydown', (event) => this.#press(event));
    this.#canvas.addEventListener('pointermove', (event) => this.#point(event));
    this.#canvas.addEventListener('pointerleave', () => this.#hover(undefined));
    this.#canvas.addEventListener('click', (event) => {
      const box = this.#boxUnder(event);
      if (box) this.#owner.zoom(box.frame);
    });
  }

  #layOut() {
    const selected = this.#selected?.frame ?? this.#owner.selected;
    const { rows, top } = layOut(this.#zoomed, this.element.clientWidth);
    this.#rows = rows;
    this.#hovered = undefined;
    this.#selected = (selected && rows.flat().find((box) => box.frame === selected)) ?? top;
    this.#owner.select(this.#selected.frame);
    this.element.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#canvas.style.height = `${Math.min(rows.length * ROW_HEIGHT, innerHeight)}px`;
    this.#paint();
  }

  #paint() {
    const outlines = [];
    if (this.#hovered) outlines.push({ box: this.#hovered, colour: '--text' });
    if (this.#selected && this.#canvas.matches(':focus-visible')) {
      outlines.push({ box: this.#selected, colour: '--focus' });
    }
    const top = this.#canvas.getBoundingClientRect().top - this.element.getBoundingClientRect().top;
    paint(this.#canvas, top, { rows: this.#rows, appearance: this.#owner.appearance, outlines });
  }

  /** @param {MouseEvent} event */
  #boxUnder(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return boxAt(this.#rows, Math.floor((event.clientY - top) / ROW_HEIGHT), event.clientX - left);
  }

  /** @param {Box | undefined} box */
  #hover(box) {
    if (box === this.#hovered) return;
    this.#hovered = box;
    this.#canvas.classList.toggle('pointing', Boolean(box));
    this.#tooltip.hidden = !box;
    if (box) fill(this.#tooltip, this.#owner.describe(box.frame));
    this.#paint();
  }

  /** @param {PointerEvent} event */
  #point(event) {
    if (event.pointerType === 'touch') return;
    this.#hover(this.#boxUnder(event));
    const { offsetWidth, offsetHeight, style } = this.#tooltip;
    const rightmost = document.body.clientWidth - offsetWidth - 8;
    const fitsBelow = event.clientY + offsetHeight + 28 < innerHeight;
    style.left = `${Math.max(0, Math.min(event.clientX + 12, rightmost))}px`;
    style.top = `${event.clientY + (fitsBelow ? 20 : -offsetHeight - 12)}px`;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const box = this.#selected;
    if (!box || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === 'Enter') this.#owner.zoom(box.frame);
    else if (event.key === 'Escape') this.#owner.zoom(null);
    else if (event.key.toLowerCase() === 'c') this.#owner.open(box.frame);
    else if (event.key === 'Home') this.#select(this.#rows[0][0]);
    else if (event.key === 'End') this.#select(this.#rows[this.#rows.length - 1][0]);
    else if (event.key.startsWith('Arrow')) this.#select(boxBeside(this.#rows, box, event.key));
    else return;
    event.preventDefault();
  }

  /** @param {Box | undefined} box */
  #select(box) {
    if (!box) return;
    this.#selected = box;
    this.#owner.select(box.frame);
    const y = this.element.getBoundingClientRect().top + box.row * ROW_HEIGHT;
    scrollBy(0, y - Math.max(SCROLL_MARGIN, Math.min(y, innerHeight - SCROLL_MARGIN)));
    this.#paint();
  }
}
