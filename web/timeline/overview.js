/** The strip above every view: the whole recording, and the stretch of it that the view shows. */
import { html } from '../dom.js';
import { legendEntry } from '../flame/appearance.js';
import { address, go } from '../route.js';
import { counted, showDuration } from '../units.js';
import { STRETCH_KEYS, markSettings, momentAt, pickByDragging, pickByKey } from './axis.js';
import { placeWithin, showStretch } from './axis.js';
import { IDLE, STATES, allTracks, stallsOf } from './log.js';
import { pickedStretch, stretchSettings, wholeStretch } from './stretch.js';
import { Brush, keepPainted, keyedCanvas, stateColumns } from './surface.js';

/** @import { TimelineData } from './log.js' */

const STALL_HEIGHT = 4;

/** @type {Float32Array[] | undefined} kept, as it changes only with the page's width */
let overviewColumns;

/**
 * Leaves out idle threads, which in a large pool would dwarf the rest.
 * @param {HTMLCanvasElement} canvas
 * @param {TimelineData} timeline
 */
function paintOverview(canvas, timeline) {
  const brush = new Brush(canvas, wholeStretch(timeline));
  const tracks = allTracks(timeline);
  if (overviewColumns?.[0].length !== brush.width) {
    const states = timeline.kinds.states.map((state) => (state === IDLE ? -1 : state));
    overviewColumns = stateColumns(tracks, states, brush.stretch, brush.width);
  }
  const columns = overviewColumns;
  const most = Math.max(1, ...columns[0].map((_, x) => columns.reduce((sum, each) =>
    sum + each[x], 0)));
  brush.states(columns, STALL_HEIGHT + 1, brush.height - STALL_HEIGHT - 1, most);
  brush.marks(stallsOf(tracks), '--stall', 0, STALL_HEIGHT);
}

/** @param {TimelineData} timeline */
function overviewCaption(timeline) {
  const picked = pickedStretch();
  const stalls = stallsOf(allTracks(timeline)).length;
  const whole = showDuration(timeline.lengthNs);
  const all = address(stretchSettings(timeline, wholeStretch(timeline)));
  return html('p', { class: 'caption' },
    html('span', { id: 'stretch', role: 'status' }, picked
      ? html('strong', {}, `${showStretch(picked)} of ${whole}`)
      : `All ${whole}. Drag to pick a stretch.`),
    picked && html('a', { id: 'all-time', class: 'link', href: all }, 'Show all'),
    picked && timeline.traced
      && html('span', {}, 'A stretch has only wall time, and short calls count for their callers.'),
    html('span', { class: 'legend' },
      ...STATES.map((name, state) => state > 0 && timeline.kinds.states.includes(state)
        && legendEntry(name, `--${name}`)),
      stalls > 0 && legendEntry(
        `${counted(stalls, 'stall')} of ${showDuration(timeline.stallNs)} or more`, '--stall')));
}

/**
 * @param {TimelineData} timeline
 * @param {AbortSignal} signal fires when it is replaced
 */
export function overview(timeline, signal) {
  const whole = wholeStretch(timeline);
  const picked = pickedStretch();
  const canvas = keyedCanvas('overview', `The whole recording. ${STRETCH_KEYS}`);
  canvas.addEventListener('keydown', (event) => pickByKey(event, timeline));
  pickByDragging(canvas, timeline, whole, {
    click(event) {
      const time = momentAt(event, canvas, whole);
      const slack = 3 * timeline.lengthNs / canvas.clientWidth;
      const stall = stallsOf(allTracks(timeline))
        .find(({ start, end }) => start - slack <= time && time < end + slack);
      if (stall) go(markSettings(timeline, stall, stall.track));
    },
  });
  keepPainted(() => paintOverview(canvas, timeline), signal);
  return [
    html('div', { class: 'overview' },
      canvas, picked && html('div', { class: 'band', style: placeWithin(picked, whole) })),
    overviewCaption(timeline),
  ];
}
