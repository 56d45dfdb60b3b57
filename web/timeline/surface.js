/** The canvases of a timeline, and painting states and marks on them. */
import { fill, html } from '../dom.js';
import { RUNNING, WAITING } from '../model/data.js';
import { IDLE, STATES } from './log.js';

/** @import { Attributes, Child } from '../dom.js' */
/** @import { Stretch, Track } from './log.js' */

/**
 * Paints once the caller has put its element in the page, and again when that would look different.
 * @param {() => void} repaint
 * @param {AbortSignal} signal
 */
export function keepPainted(repaint, signal) {
  queueMicrotask(repaint);
  addEventListener('resize', repaint, { signal });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', repaint, { signal });
}

/**
 * A canvas that takes the keyboard.
 * @param {string} id
 * @param {string} label
 */
export function keyedCanvas(id, label) {
  return html('canvas', { id, tabindex: 0, role: 'application', 'aria-label': label });
}

/**
 * A box that scrolls over any number of rows. Its canvas is only as tall as what is in sight.
 * @param {HTMLCanvasElement} canvas
 * @param {Attributes} attributes
 */
export function scrollerAround(canvas, attributes) {
  const rows = html('div', { class: 'rows' }, canvas);
  const element = html('div', { ...attributes, tabindex: -1 }, rows);
  return {
    element,
    /** @param {number} height of all rows, in pixels */
    fit(height) {
      rows.style.height = `${height}px`;
      canvas.style.height = `${Math.min(element.clientHeight, height)}px`;
    },
    /** @type {(top: number, height: number) => void} */
    reveal(top, height) {
      element.scrollTop =
        Math.min(Math.max(element.scrollTop, top + height - element.clientHeight), top);
    },
    /** @param {MouseEvent} event */
    heightOf: (event) => event.clientY - rows.getBoundingClientRect().top,
  };
}

/**
 * @param {HTMLElement} target
 * @param {(event: PointerEvent) => Child[] | undefined} describe what is under the pointer
 */
export function tooltipFor(target, describe) {
  const tooltip = html('div', { class: 'tooltip', role: 'tooltip', hidden: 'hidden' });
  target.addEventListener('pointerleave', () => (tooltip.hidden = true));
  target.addEventListener('pointermove', (event) => {
    const said = event.buttons ? undefined : describe(event);
    tooltip.hidden = !said;
    fill(tooltip, said ?? []);
    const { offsetWidth, offsetHeight, style } = tooltip;
    const fitsBelow = event.clientY + offsetHeight + 28 < innerHeight;
    const rightmost = document.body.clientWidth - offsetWidth - 8;
    style.left = `${Math.max(0, Math.min(event.clientX + 12, rightmost))}px`;
    style.top = `${event.clientY + (fitsBelow ? 20 : -offsetHeight - 12)}px`;
  });
  return tooltip;
}

/**
 * For each state, and each column of pixels, how many threads were in that state on average.
 * @param {Track[]} tracks
 * @param {number[]} states by kind; a kind with none is left out
 * @param {Stretch} stretch
 * @param {number} width
 */
export function stateColumns(tracks, states, stretch, width) {
  const columns = STATES.map(() => new Float32Array(width));
  const scale = width / (stretch.end - stretch.start);
  for (const track of tracks) {
    track.eachSpan(stretch, (span) => {
      const sums = columns[states[track.kinds[span]]];
      const left = Math.max((track.starts[span] - stretch.start) * scale, 0);
      const right = Math.min((track.ends[span] - stretch.start) * scale, width);
      for (let x = Math.floor(left); sums && x < right; x++) {
        sums[x] += Math.min(right, x + 1) - Math.max(left, x);
      }
    });
  }
  return columns;
}

export class Brush {
  /**
   * Clears the canvas, which is to show the stretch over its whole width.
   * @param {HTMLCanvasElement} canvas
   * @param {Stretch} stretch
   */
  constructor(canvas, stretch) {
    this.stretch = stretch;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.style = getComputedStyle(canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11px ${this.style.getPropertyValue('--sans')}`;
  }

  /** @param {string} colour a variable of the styles */
  use(colour) {
    this.context.fillStyle = this.style.getPropertyValue(colour);
  }

  /** @param {number} time */
  xOf(time) {
    const { start, end } = this.stretch;
    return Math.min(Math.max(this.width * (time - start) / (end - start), 0), this.width);
  }

  /**
   * Stacks the states, running at the bottom.
   * @param {Float32Array[]} columns from `stateColumns`
   * @param {number} top
   * @param {number} height
   * @param {number} full how many threads fill the height
   */
  states(columns, top, height, full) {
    const filled = new Float32Array(this.width);
    for (const state of [0, RUNNING, WAITING, IDLE]) {
      this.use(`--${STATES[state]}`);
      columns[state].forEach((threads, x) => {
        const size = Math.min(height * threads / full, height - filled[x]);
        filled[x] += size;
        if (size > 0) this.context.fillRect(x, top + height - filled[x], 1, size);
      });
    }
  }

  /**
   * Bars for stalls or requests. Each is at least two pixels wide, and has its title if that fits.
   * @param {(Stretch & {title?: string})[]} marks
   * @param {string} colour
   * @param {number} top
   * @param {number} height
   */
  marks(marks, colour, top, height) {
    this.use(colour);
    let paintedTo = -1;
    for (const { start, end, title } of marks) {
      if (end <= this.stretch.start || start >= this.stretch.end) continue;
      const left = this.xOf(start);
      const width = Math.max(this.xOf(end) - left - 1, 2);
      if (Math.abs(left + width - paintedTo) < 0.5) continue;
      paintedTo = left + width;
      this.context.fillRect(left, top, width, height);
      if (!title || height < 12 || this.context.measureText(title).width > width - 6) continue;
      this.use('--text');
      this.context.fillText(title, left + 3, top + height - 3);
      this.use(colour);
    }
  }
}
