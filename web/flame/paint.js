/** Paints the rows of a flame graph that are in sight. */
import { fitName } from '../names.js';
import { showCount } from '../units.js';

/** @import { Frame } from './frames.js' */
/** @import { Box } from './layout.js' */

/**
 * @typedef {object} Appearance
 * @property {string} name
 * @property {string} colour a variable of style/theme.css
 * @property {string} [mark] a symbol before the name, which repeats the colour's meaning
 * @property {() => string} [figure] goes at the right, where there is room
 * @property {boolean} [faint]
 */

/**
 * @typedef {object} Scene
 * @property {Box[][]} rows
 * @property {(frame: Frame) => Appearance} appearance
 * @property {{box: Box, colour: string}[]} outlines
 */

export const ROW_HEIGHT = 21;
const TEXT_MARGIN = 4;
const FEWEST_LETTERS = 3;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} top how far down the whole graph the canvas starts, in pixels
 * @param {Scene} scene
 */
export function paint(canvas, top, scene) {
  const pen = new Pen(canvas, top);
  const bottom = Math.ceil((top + canvas.clientHeight) / ROW_HEIGHT);
  for (const row of scene.rows.slice(Math.floor(top / ROW_HEIGHT), bottom)) {
    for (const box of row) {
      pen.box(box, box.folded
        ? { name: `⋯ ${showCount(box.folded)} more frames`, colour: '--frame-plain' }
        : scene.appearance(box.frame));
    }
  }
  for (const { box, colour } of scene.outlines) pen.outline(box, colour);
}

class Pen {
  /** @type {Map<string, string>} */
  #variables = new Map();

  /**
   * Clears the canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {number} top
   */
  constructor(canvas, top) {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    this.style = getComputedStyle(canvas);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.translate(0, -top);
    this.context.font = `11.5px ${this.#variable('--mono')}`;
    this.letterWidth = this.context.measureText('m').width;
  }

  /** @param {string} name */
  #variable(name) {
    const value = this.#variables.get(name) ?? this.style.getPropertyValue(name);
    this.#variables.set(name, value);
    return value;
  }

  /**
   * Fills a box. One that is wide enough is aligned to whole pixels, and leaves a gap before the
   * next.
   * @param {Box} box
   */
  #fill({ x, width, row }) {
    if (width < 3) {
      this.context.fillRect(x, row * ROW_HEIGHT, width, ROW_HEIGHT - 1);
      return;
    }
    const [left, right] = [Math.round(x), Math.round(x + width) - 1];
    this.context.beginPath();
    this.context.roundRect(left, row * ROW_HEIGHT, right - left, ROW_HEIGHT - 1, 2);
    this.context.fill();
  }

  /**
   * @param {Box} box
   * @param {Appearance} appearance
   */
  box(box, appearance) {
    const faint = box.outside || appearance.faint;
    this.context.globalAlpha = faint ? 0.35 : 1;
    this.context.fillStyle = this.#variable(appearance.colour);
    this.#fill(box);
    this.context.globalAlpha = faint ? 0.7 : 1;
    this.#label(box, appearance);
  }

  /**
   * @param {Box} box
   * @param {Appearance} appearance
   */
  #label(box, { name, mark = '', figure }) {
    const width = box.width - 2 * TEXT_MARGIN;
    const room = Math.floor(width / this.letterWidth) - mark.length;
    if (room < 0 || (room < FEWEST_LETTERS && !mark)) return;
    const label = mark + (room < FEWEST_LETTERS ? '' : fitName(name, room));
    const baseline = box.row * ROW_HEIGHT + 14;
    this.context.fillStyle = this.#variable('--frame-text');
    this.context.fillText(label, Math.round(box.x) + TEXT_MARGIN, baseline, width);
    const text = figure?.();
    if (text && name.length + text.length + 3 <= room) {
      const right = box.x + box.width - TEXT_MARGIN - 1;
      this.context.globalAlpha *= 0.75;
      this.context.fillText(text, right - text.length * this.letterWidth, baseline);
    }
  }

  /**
   * @param {Box} box
   * @param {string} colour
   */
  outline(box, colour) {
    this.context.globalAlpha = 1;
    this.context.lineWidth = 2;
    this.context.strokeStyle = this.#variable(colour);
    const top = box.row * ROW_HEIGHT;
    this.context.strokeRect(box.x + 1, top + 1, Math.max(box.width - 3, 1), ROW_HEIGHT - 3);
  }
}
