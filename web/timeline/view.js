/** The timeline: the picked stretch, thread by thread, and one thread's flame chart. */
import { fill, html } from '../dom.js';
import { page } from '../model/data.js';
import { passesFilters } from '../model/labels.js';
import { openedProfile } from '../model/runs.js';
import { clip } from '../names.js';
import { address, labelFilters, setting } from '../route.js';
import { counted, showCount, showDuration } from '../units.js';
import { emptyNotice } from '../views/parts.js';
import { markSettings, rulerMarks, showMoment } from './axis.js';
import { FlameChart } from './chart.js';
import { allTracks, stallsOf } from './log.js';
import { memoryLane } from './memory.js';
import { pickedStretch, wholeStretch } from './stretch.js';
import { keepPainted } from './surface.js';
import { trackList } from './tracks.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { Stretch, TimelineData, Track } from './log.js' */

/**
 * @typedef {object} TimeScene
 * @property {TimelineData} timeline
 * @property {Stretch} shown
 * @property {number[]} states by kind; -1 for one that the chosen labels leave out
 * @property {Track[]} tracks those that have the chosen labels
 * @property {Track} opened the one whose flame chart is shown
 * @property {Choice} choice
 */

const LISTED_STALLS = 8;

/**
 * Links to the longest stalls in sight, in the order of time.
 * @param {TimeScene} scene
 */
function stallLinks({ timeline, shown, tracks }) {
  const stalls = stallsOf(tracks).filter(({ start, end }) =>
    end > shown.start && start < shown.end);
  const listed = stalls.sort((a, b) => (b.end - b.start) - (a.end - a.start))
    .slice(0, LISTED_STALLS).sort((a, b) => a.start - b.start);
  const others = stalls.length - listed.length;
  return listed.length > 0 && html('p', { class: 'stalls' },
    ...listed.map((stall) =>
      html('a', { href: address(markSettings(timeline, stall, stall.track)) },
      html('b', {}, showDuration(stall.end - stall.start)),
      ` at ${showMoment(stall.start, 1e7)} ${clip(stall.title, 50)}`)),
    others > 0 && html('span', { class: 'muted' }, `and ${counted(others, 'shorter stall')}`));
}

function timelineKeys() {
  /** @type {(keys: string, action: string) => (HTMLElement | string)[]} */
  const key = (keys, action) => [html('kbd', {}, keys), ` ${action}  `];
  return html('span', { class: 'keys' }, ...key('+ −', 'zoom'), ...key('← →', 'move'),
    ...key('↑ ↓', 'thread'), ...key('N P', 'stall'), ...key('Esc', 'all'));
}

/**
 * @param {TimelineData} timeline
 * @param {Choice} choice
 * @param {AbortSignal} signal fires when the view is replaced
 */
export function timelineView(timeline, choice, signal) {
  if (openedProfile()) return [emptyNotice('Only the sum of all runs has a timeline.')];
  const filters = labelFilters();
  const { tree, facts } = page.profiles[0];
  const wanted = tree.labelSets.map((labels) => passesFilters(filters, labels, facts));
  const { kinds } = timeline;
  const states = kinds.states.map((state, kind) => (wanted[kinds.labelSets[kind]] ? state : -1));
  const tracks = allTracks(timeline).filter((track) => track.kinds.some((kind) =>
    states[kind] >= 0));
  if (!tracks.length) return [emptyNotice('No thread has the chosen labels.')];

  const shown = pickedStretch() ?? wholeStretch(timeline);
  const opened = tracks.find(({ id }) => id === setting('track')) ?? tracks[0];
  const scene = { timeline, shown, states, tracks, opened, choice };
  const ruler = html('div', { class: 'ruler', 'aria-hidden': 'true' });
  keepPainted(() => fill(ruler, rulerMarks(shown, ruler.clientWidth)), signal);
  const chart = new FlameChart(scene, signal);
  const place = tracks.length > 1
    && ` (${showCount(tracks.indexOf(opened) + 1)} of ${counted(tracks.length, 'thread')})`;
  return [
    html('div', { class: 'timeline' },
      stallLinks(scene),
      ruler,
      ...trackList(scene, signal),
      ...memoryLane(scene, signal),
      html('p', { id: 'opened', class: 'lane', role: 'status' }, `Flame chart of ${opened.name}`,
        place),
      ...chart.elements),
    html('div', { class: 'inspector' }, chart.about, timelineKeys()),
  ];
}
