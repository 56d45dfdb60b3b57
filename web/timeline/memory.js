/** The memory that the opened track had in use, over time. */
import { html } from '../dom.js';
import { showBytes } from '../units.js';
import { momentAt } from './axis.js';
import { Brush, keepPainted, tooltipFor } from './surface.js';

/** @import { TimeScene } from './view.js' */

/**
 * Each reading holds until the next. The lane starts at zero, and is as tall as the highest shown.
 * @param {TimeScene} scene
 * @param {AbortSignal} signal
 */
export function memoryLane({ timeline, shown, opened }, signal) {
  const { memory } = opened.data;
  /** @type {{start: number, end: number, bytes: number}[]} */
  const levels = [];
  for (let i = 0; i < memory.length; i += 2) {
    const start = memory[i] * timeline.tickNs;
    const end =
      i + 2 < memory.length ? memory[i + 2] * timeline.tickNs : opened.ends[opened.size - 1];
    if (end > shown.start && start < shown.end) levels.push({ start, end, bytes: memory[i + 1] });
  }
  if (!levels.length) return [];
  const most = levels.reduce((highest, { bytes }) => Math.max(highest, bytes), 1);
  const canvas = html('canvas', { class: 'memory', role: 'img', 'aria-labelledby': 'memory' });
  keepPainted(() => {
    const brush = new Brush(canvas, shown);
    const heights = new Float32Array(brush.width);
    for (const { start, end, bytes } of levels) {
      for (let x = Math.floor(brush.xOf(start)); x < brush.xOf(end); x++) {
        heights[x] = Math.max(heights[x], brush.height * bytes / most);
      }
    }
    brush.use('--memory');
    heights.forEach((height, x) => brush.context.fillRect(x, brush.height - height, 1, height));
  }, signal);
  return [
    html('p', { id: 'memory', class: 'lane' }, `Memory in use, up to ${showBytes(most)}`),
    html('div', { class: 'scroller' }, canvas),
    tooltipFor(canvas, (event) => {
      const time = momentAt(event, canvas, shown);
      const level = levels.find(({ start, end }) => start <= time && time < end);
      return level && [`${showBytes(level.bytes)} in use`];
    }),
  ];
}
