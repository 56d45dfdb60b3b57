/** One thread's flame chart: its stacks in the order of time, callers above callees. */
import { fill, html } from '../dom.js';
import { appearanceOf } from '../flame/appearance.js';
import { ROW_HEIGHT, paint } from '../flame/paint.js';
import { nameOf } from '../model/data.js';
import { NONE } from '../model/stacks.js';
import { nameElement } from '../names.js';
import { functionAddress, go } from '../route.js';
import { showDuration } from '../units.js';
import { placeElement } from '../views/parts.js';
import { momentAt, pickByDragging, pickByKey, showStretch } from './axis.js';
import { stretchSettings } from './stretch.js';
import { keepPainted, keyedCanvas, scrollerAround, tooltipFor } from './surface.js';

/** @import { Frame } from '../flame/frames.js' */
/** @import { Box } from '../flame/layout.js' */
/** @import { Stretch } from './log.js' */
/** @import { TimeScene } from './view.js' */

/**
 * A time for which a function stayed on the stack. With NONE, several that are too short to draw.
 * @typedef {Stretch & {fn: number}} Stay
 */

const NARROWEST_STAY_PIXELS = 1;

/**
 * @param {Stay[]} row
 * @param {Stay} stay
 * @param {number} shortest that can be drawn
 */
function addStay(row, stay, shortest) {
  const last = row.at(-1);
  if (stay.end - stay.start >= shortest) row.push(stay);
  else if (last?.fn === NONE && stay.start - last.end < shortest) last.end = stay.end;
  else row.push({ ...stay, fn: NONE });
}

/**
 * The stays that reach into the shown stretch, by depth, each with its whole length.
 * @param {TimeScene} scene
 * @param {number} width in pixels
 */
function stayRows({ timeline, shown, opened: track, states, choice }, width) {
  const { parents, functions, size } = choice.measure.stacks;
  const depths = new Int32Array(size);
  parents.forEach((parent, node) => (depths[node] = parent === NONE ? 0 : depths[parent] + 1));
  const shortest = NARROWEST_STAY_PIXELS * (shown.end - shown.start) / width;
  // Samples come a little early or late, which leaves no real gap between them.
  const slack = timeline.traced ? 0 : choice.measure.profile.periodNs / 2;
  /** @type {Stay[][]} */
  const rows = [];
  /** @type {number[]} the nodes on the stack, by depth */
  const open = [];
  /** @type {number[]} and since when */
  const since = [];
  /** @type {(depth: number, end: number) => void} */
  const closeTo = (depth, end) => {
    for (let i = open.length - 1; i >= depth; i--) {
      if (end <= shown.start || since[i] >= shown.end) continue;
      addStay((rows[i] ??= []), { start: since[i], end, fn: functions[open[i]] }, shortest);
    }
    open.length = depth;
  };
  let now = 0;
  for (let span = 0; span < track.size; span++) {
    if (!(states[track.kinds[span]] >= 0)) continue;
    const start = track.starts[span];
    if (start > now + slack) closeTo(0, now);
    const leaf = timeline.kinds.nodes[track.kinds[span]];
    let shared = leaf;
    while (shared !== NONE && open[depths[shared]] !== shared) shared = parents[shared];
    const oldest = depths[leaf] - track.entered[span];
    while (shared !== NONE && depths[shared] > oldest) shared = parents[shared];
    closeTo(shared === NONE ? 0 : depths[shared] + 1, start);
    for (let node = leaf; node !== shared; node = parents[node]) {
      open[depths[node]] = node;
      since[depths[node]] = start;
    }
    now = track.ends[span];
  }
  closeTo(0, now);
  return Array.from(rows, (row) => row ?? []);
}

/** @param {Stay} stay */
function describeStay(stay) {
  return [
    stay.fn === NONE
      ? html('p', {}, 'Too short to draw: zoom in.')
      : html('div', { class: 'clamped' }, nameElement(nameOf(stay.fn))),
    html('p', { class: 'figures' }, showStretch(stay), placeElement(stay.fn)),
  ];
}

export class FlameChart {
  #canvas = keyedCanvas('chart', 'Flame chart. Arrow keys move, Enter zooms in, minus zooms out, '
    + 'Escape shows all, C opens the callers and callees.');
  #scroller = scrollerAround(this.#canvas, { class: 'scroller chart' });
  /** @type {Stay[][]} */
  #rows = [];
  #row = 0;
  #index = 0;
  #scene;
  /** Describes the stay that the keyboard is on. */
  about = html('div', { class: 'about', 'aria-live': 'polite' });

  /**
   * @param {TimeScene} scene
   * @param {AbortSignal} signal
   */
  constructor(scene, signal) {
    this.#scene = scene;
    this.elements = [this.#scroller.element, tooltipFor(this.#canvas, (event) => {
      const stay = this.#stayUnder(event);
      return stay && describeStay(stay);
    })];
    keepPainted(() => this.#layOut(), signal);
    this.#scroller.element.addEventListener('scroll', () => this.#paint());
    this.#canvas.addEventListener('focus', () => this.#paint());
    this.#canvas.addEventListener('blur', () => this.#paint());
    this.#canvas.addEventListener('keydown', (event) => this.#press(event));
    pickByDragging(this.#canvas, scene.timeline, scene.shown, {
      click: (event) => this.#zoom(this.#stayUnder(event)),
    });
  }

  #layOut() {
    this.#rows = stayRows(this.#scene, this.#canvas.clientWidth);
    this.#scroller.fit(this.#rows.length * ROW_HEIGHT);
    // Start at the deepest stay that fills the stretch: after a zoom, the one that was picked.
    const { start, end } = this.#scene.shown;
    const filling = this.#rows.findLastIndex((row) => row.some((stay) => stay.fn !== NONE
      && Math.min(stay.end, end) - Math.max(stay.start, start) > 0.99 * (end - start)));
    this.#selectAt(Math.max(filling, 0), (start + end) / 2);
    this.#paint();
  }

  /**
   * @param {Stay} stay
   * @param {number} row
   */
  #boxOf(stay, row) {
    const { start, end } = this.#scene.shown;
    const scale = this.#canvas.clientWidth / (end - start);
    const x = Math.max(stay.start - start, 0) * scale;
    const width = (Math.min(stay.end, end) - start) * scale - x;
    return /** @type {Box} */ (/** @type {unknown} */ ({ frame: stay, x, width, row }));
  }

  #paint() {
    const top = this.#scroller.element.scrollTop;
    const bottom = top + this.#canvas.clientHeight;
    const selected = this.#canvas.matches(':focus-visible') && this.#rows[this.#row]?.[this.#index];
    paint(this.#canvas, top, {
      rows: this.#rows.map((stays, row) =>
        ((row + 1) * ROW_HEIGHT < top || row * ROW_HEIGHT > bottom
        ? [] : stays.map((stay) => this.#boxOf(stay, row)))),
      appearance: (frame) => this.#appearance(frame),
      outlines: selected ? [{ box: this.#boxOf(selected, this.#row), colour: '--focus' }] : [],
    });
  }

  /** @param {Frame} frame really a stay */
  #appearance(frame) {
    const { fn, start, end } = /** @type {Stay} */ (/** @type {unknown} */ (frame));
    if (fn === NONE) return { name: '', colour: '--frame-plain' };
    return { ...appearanceOf(frame, this.#scene.choice), figure: () => showDuration(end - start) };
  }

  /** @param {MouseEvent} event */
  #stayUnder(event) {
    const time = momentAt(event, this.#canvas, this.#scene.shown);
    return this.#rows[Math.floor(this.#scroller.heightOf(event) / ROW_HEIGHT)]
      ?.find(({ start, end }) => start <= time && time < end);
  }

  /** @param {Stay | undefined} stay */
  #zoom(stay) {
    if (stay) go(stretchSettings(this.#scene.timeline, stay));
  }

  /**
   * @param {number} row
   * @param {number} index
   */
  #select(row, index) {
    const stay = this.#rows[row]?.[index];
    if (!stay) return;
    [this.#row, this.#index] = [row, index];
    fill(this.about, describeStay(stay));
    this.#scroller.reveal(row * ROW_HEIGHT, ROW_HEIGHT);
  }

  /**
   * Selects the row's first stay that lasts beyond a moment.
   * @param {number} row
   * @param {number} time
   */
  #selectAt(row, time) {
    this.#select(row, Math.max(this.#rows[row]?.findIndex(({ end }) => end > time) ?? 0, 0));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const stay = this.#rows[this.#row]?.[this.#index];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === 'Enter') this.#zoom(stay);
    else if (event.key === 'ArrowLeft') this.#select(this.#row, this.#index - 1);
    else if (event.key === 'ArrowRight') this.#select(this.#row, this.#index + 1);
    else if (event.key === 'ArrowUp') this.#selectAt(this.#row - 1, stay?.start);
    else if (event.key === 'ArrowDown') this.#selectAt(this.#row + 1, stay?.start);
    else if (event.key.toLowerCase() === 'c' && stay && stay.fn !== NONE) {
      location.hash = functionAddress(nameOf(stay.fn));
    } else {
      pickByKey(event, this.#scene.timeline);
      return;
    }
    event.preventDefault();
    this.#paint();
  }
}
