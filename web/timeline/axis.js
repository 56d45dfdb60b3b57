/** Time across the page: its scale, its ruler, and picking a stretch by dragging or by keys. */
import { html } from '../dom.js';
import { go } from '../route.js';
import { showDuration } from '../units.js';
import { allTracks, stallsOf } from './log.js';
import { pickedStretch, stretchSettings, wholeStretch } from './stretch.js';

/** @import { Stretch, TimelineData, Track } from './log.js' */

/** A pointer that moves less than this many pixels has clicked, not dragged. */
const SHORTEST_DRAG = 4;
const RULER_STEP_PIXELS = 90;

export const STRETCH_KEYS = 'Plus and minus zoom, left and right move, [ and ] trim the ends, N '
  + 'and P go to the next and previous stall, Escape shows all.';

/**
 * A moment, in seconds, with enough digits to tell apart two that are `step` apart.
 * @param {number} time
 * @param {number} step
 */
export function showMoment(time, step) {
  const digits = Math.min(Math.max(9 - Math.floor(Math.log10(step)), 0), 9);
  return `${(time / 1e9).toFixed(digits)} s`;
}

/** @param {Stretch} stretch */
export function showStretch({ start, end }) {
  const step = (end - start) / 100;
  return `${showMoment(start, step)} – ${showMoment(end, step)} (${showDuration(end - start)})`;
}

/**
 * Where a part lies within a stretch, as an element's style.
 * @param {Stretch} part
 * @param {Stretch} whole
 */
export function placeWithin(part, { start, end }) {
  /** @param {number} time */
  const percent = (time) => 100 * (time - start) / (end - start);
  return `left: ${percent(part.start)}%; width: ${percent(part.end) - percent(part.start)}%`;
}

/**
 * The moment under the pointer.
 * @param {MouseEvent} event
 * @param {Element} element shows the stretch over its whole width
 * @param {Stretch} stretch
 */
export function momentAt(event, element, { start, end }) {
  const { left, width } = element.getBoundingClientRect();
  return start + (end - start) * Math.min(Math.max((event.clientX - left) / width, 0), 1);
}

/**
 * @param {Stretch} stretch
 * @param {number} width in pixels
 */
export function rulerMarks(stretch, width) {
  const least = (stretch.end - stretch.start) * RULER_STEP_PIXELS / Math.max(width, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const marks = [];
  for (let i = Math.ceil(stretch.start / step); i * step < stretch.end - least * 0.7; i++) {
    const style = placeWithin({ start: i * step, end: (i + 1) * step }, stretch);
    marks.push(html('span', { style }, showMoment(i * step, step)));
  }
  return marks;
}

/**
 * Lets the reader drag over a canvas to pick a part of what it shows.
 * @param {HTMLCanvasElement} canvas its parent must be positioned, and as wide
 * @param {TimelineData} timeline
 * @param {Stretch} shown
 * @param {object} owner
 * @param {(event: PointerEvent) => void} owner.click
 * @param {(event: PointerEvent) => Track | undefined} [owner.track] the one that a drag opens
 */
export function pickByDragging(canvas, timeline, shown, owner) {
  const band = html('div', { class: 'band' });
  /** @type {PointerEvent | undefined} */
  let pressed;
  /** @type {(from: PointerEvent, to: PointerEvent) => Stretch} */
  const between = (from, to) => {
    const times = [from, to].map((event) => momentAt(event, canvas, shown));
    return { start: Math.min(...times), end: Math.max(...times) };
  };
  const release = () => {
    pressed = undefined;
    band.remove();
  };
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    pressed = event;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!pressed) return;
    band.style.cssText = placeWithin(between(pressed, event), shown);
    canvas.after(band);
  });
  canvas.addEventListener('pointercancel', release);
  canvas.addEventListener('pointerup', (event) => {
    const from = pressed;
    release();
    if (!from) return;
    const track = owner.track?.(from);
    const opening = track && { track: track.id };
    if (Math.abs(event.clientX - from.clientX) < SHORTEST_DRAG) owner.click(event);
    else go({ ...stretchSettings(timeline, between(from, event)), ...opening });
  });
}

/**
 * The settings that pick a stall or a request, and open its track.
 * @param {TimelineData} timeline
 * @param {Stretch} mark
 * @param {Track} track
 */
export function markSettings(timeline, mark, track) {
  return { ...stretchSettings(timeline, mark), track: track.id };
}

/**
 * @param {TimelineData} timeline
 * @param {number} direction 1 for the next, -1 for the previous
 */
function goToStall(timeline, direction) {
  const stalls = stallsOf(allTracks(timeline));
  const picked = pickedStretch();
  // The address rounds times, so the stall that is picked may seem to start a little off.
  const slack = picked ? (picked.end - picked.start) / 1000 : 0;
  const stall = (direction > 0 ? stalls : stalls.reverse())
    .find(({ start }) => !picked || (start - picked.start) * direction > slack);
  if (stall) go(markSettings(timeline, stall, stall.track));
}

/**
 * Does what STRETCH_KEYS says.
 * @param {KeyboardEvent} event
 * @param {TimelineData} timeline
 */
export function pickByKey(event, timeline) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const { start, end } = pickedStretch() ?? wholeStretch(timeline);
  /** @type {Record<string, [number, number] | undefined>} how far each end moves, in lengths */
  const moves = {
    '+': [0.25, -0.25],
    '=': [0.25, -0.25],
    '-': [-0.5, 0.5],
    ArrowLeft: [-0.25, -0.25],
    ArrowRight: [0.25, 0.25],
    '[': [0.1, 0],
    ']': [0, -0.1],
  };
  const move = moves[event.key];
  const key = event.key.toLowerCase();
  if (move) {
    const [early, late] = move.map((share) => share * (end - start));
    go(stretchSettings(timeline, { start: start + early, end: end + late }));
  } else if (key === 'escape') go(stretchSettings(timeline, wholeStretch(timeline)));
  else if (key === 'n' || key === 'p') goToStall(timeline, key === 'n' ? 1 : -1);
  else return;
  event.preventDefault();
}
