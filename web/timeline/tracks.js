/** A row for each thread: its states, with its stalls and requests above them. */
import { html } from '../dom.js';
import { nameOf } from '../model/data.js';
import { clip, nameElement } from '../names.js';
import { go } from '../route.js';
import { STRETCH_KEYS, markSettings, momentAt, pickByDragging, pickByKey } from './axis.js';
import { showMoment, showStretch } from './axis.js';
import { STATES } from './log.js';
import { Brush, keepPainted, keyedCanvas, scrollerAround } from './surface.js';
import { stateColumns, tooltipFor } from './surface.js';

/** @import { Mark, Track } from './log.js' */
/** @import { TimeScene } from './view.js' */

const NAME_HEIGHT = 15;
const REQUEST_HEIGHT = 14;
const STATE_HEIGHT = 14;
const STALL_BAR_HEIGHT = 3;

/** How far the list is scrolled. The page is drawn anew at every choice, and this outlives that. */
let tracksTop = 0;

/**
 * @param {Mark[]} marks
 * @param {number} time
 */
function markAt(marks, time) {
  return marks.find(({ start, end }) => start <= time && time < end);
}

/**
 * @param {Track} track
 * @param {number} time
 * @param {TimeScene} scene
 */
function describeMoment(track, time, { timeline, shown, states, choice }) {
  let kind = -1;
  track.eachSpan({ start: time, end: time + 1 }, (span) => (kind = track.kinds[span]));
  const state = timeline.traced ? undefined : (STATES[states[kind]] ?? 'no sample');
  const moment = showMoment(time, (shown.end - shown.start) / 1000);
  /** @type {(what: string, mark: Mark | undefined) => HTMLElement | undefined} */
  const marked = (what, mark) => mark && html('p', {},
    html('b', {}, `${what} `), `${showStretch(mark)} ${clip(mark.title, 200)}`);
  return [
    html('p', {}, html('b', {}, track.name), ` at ${moment}`, state && `: ${state}`),
    states[kind] >= 0
      && nameElement(nameOf(choice.measure.stacks.functions[timeline.kinds.nodes[kind]])),
    marked('Request', markAt(track.data.requests, time)),
    marked('Stall', markAt(track.data.stalls, time)),
  ];
}

/**
 * @param {Brush} brush
 * @param {Track} track
 * @param {{top: number, height: number}} row
 * @param {TimeScene} scene
 */
function paintTrack(brush, track, { top, height }, { shown, states, opened }) {
  const { name, data: { requests, stalls } } = track;
  if (track === opened) {
    brush.use('--panel');
    brush.context.fillRect(0, top, brush.width, height);
  }
  brush.use(track === opened ? '--accent' : '--muted');
  brush.context.fillText(track === opened ? `▾ ${name}` : name, 3, top + NAME_HEIGHT - 3);
  const statesTop = top + height - STATE_HEIGHT - 2;
  brush.marks(requests, '--request', top + NAME_HEIGHT, REQUEST_HEIGHT);
  brush.marks(stalls, '--stall', statesTop - STALL_BAR_HEIGHT - 1, STALL_BAR_HEIGHT);
  brush.states(stateColumns([track], states, shown, brush.width), statesTop, STATE_HEIGHT, 1);
}

/**
 * @param {TimeScene} scene
 * @param {AbortSignal} signal
 */
export function trackList(scene, signal) {
  const { timeline, shown, tracks, opened } = scene;
  const hasRequests = tracks.some(({ data }) => data.requests.length);
  const height =
    NAME_HEIGHT + (hasRequests ? REQUEST_HEIGHT + 1 : 0) + STALL_BAR_HEIGHT + STATE_HEIGHT + 3;
  const canvas = keyedCanvas('tracks', `Threads. Up and down open another. ${STRETCH_KEYS}`);
  const scroller = scrollerAround(canvas, { class: 'scroller tracks' });
  /** @param {MouseEvent} event */
  const trackAt = (event) => tracks[Math.floor(scroller.heightOf(event) / height)];

  const repaint = () => {
    const brush = new Brush(canvas, shown);
    tracksTop = scroller.element.scrollTop;
    const first = Math.floor(tracksTop / height);
    tracks.slice(first, Math.ceil((tracksTop + brush.height) / height)).forEach((track, i) =>
      paintTrack(brush, track, { top: (first + i) * height - tracksTop, height }, scene));
  };
  keepPainted(() => {
    scroller.fit(tracks.length * height);
    scroller.element.scrollTop = tracksTop;
    scroller.reveal(tracks.indexOf(opened) * height, height);
    repaint();
  }, signal);
  scroller.element.addEventListener('scroll', repaint, { signal });

  pickByDragging(canvas, timeline, shown, {
    track: trackAt,
    click(event) {
      const track = trackAt(event);
      if (!track) return;
      const time = momentAt(event, canvas, shown);
      const mark = markAt(track.data.stalls, time) ?? markAt(track.data.requests, time);
      go(mark ? markSettings(timeline, mark, track) : { track: track.id });
    },
  });
  canvas.addEventListener('keydown', (event) => {
    /** @type {Record<string, number | undefined>} */
    const steps =
      { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (!step) return pickByKey(event, timeline);
    event.preventDefault();
    const index = Math.min(Math.max(tracks.indexOf(opened) + step, 0), tracks.length - 1);
    return go({ track: tracks[index].id });
  });
  return [scroller.element, tooltipFor(canvas, (event) =>
    trackAt(event) && describeMoment(trackAt(event), momentAt(event, canvas, shown), scene))];
}
