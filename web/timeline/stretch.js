/** The stretch of time that the address picks, and the profile of that stretch alone. */
import { WAITING } from '../model/data.js';
import { setting } from '../route.js';
import { IDLE, TIMELINE, allTracks } from './log.js';

/** @import { ProfileData, TreeData } from '../model/data.js' */
/** @import { Changes } from '../route.js' */
/** @import { Stretch, TimelineData } from './log.js' */

const NS_PER_SECOND = 1e9;
const SHORTEST_STRETCH_NS = 100;

/** @param {TimelineData} timeline */
export function wholeStretch({ lengthNs }) {
  return { start: 0, end: lengthNs };
}

/** @returns {Stretch | undefined} undefined if the address picks none within the profile */
export function pickedStretch() {
  if (!TIMELINE) return undefined;
  /** @type {(name: string, otherwise: number) => number} */
  const time = (name, otherwise) =>
    Math.round(Number(setting(name) || NaN) * NS_PER_SECOND) || otherwise;
  const start = Math.max(time('since', 0), 0);
  const end = Math.min(time('until', Infinity), TIMELINE.lengthNs);
  return start < end && end - start < TIMELINE.lengthNs ? { start, end } : undefined;
}

/**
 * The settings that pick a stretch. One that sticks out of the profile is moved into it.
 * @param {TimelineData} timeline
 * @param {Stretch} stretch
 * @returns {Changes}
 */
export function stretchSettings({ lengthNs }, { start, end }) {
  const length = Math.max(end - start, SHORTEST_STRETCH_NS);
  if (length >= lengthNs) return { since: null, until: null, zoom: null };
  const since = Math.min(Math.max(start, 0), lengthNs - length);
  // Four digits of the length are finer than a pixel, and keep the address short.
  const digits = Math.min(Math.max(13 - Math.floor(Math.log10(length)), 0), 9);
  /** @param {number} time */
  const seconds = (time) => (time / NS_PER_SECOND).toFixed(digits).replace(/(\.\d*?)0*$/, '$1')
    .replace(/\.$/, '');
  return { since: seconds(since), until: seconds(since + length), zoom: null };
}

/**
 * For each kind, how many of its samples or traced ticks lie in the stretch. A span's samples are
 * evenly spaced, and each counts where it was taken.
 * @param {TimelineData} timeline
 * @param {Stretch} stretch
 */
function amountsIn(timeline, stretch) {
  const amounts = new Float64Array(timeline.kinds.nodes.length);
  for (const track of allTracks(timeline)) {
    track.eachSpan(stretch, (span) => {
      const [start, count] = [track.starts[span], track.counts[span]];
      const length = track.ends[span] - start || 1;
      /** @param {number} time */
      const before = (time) =>
        Math.min(Math.max(Math.ceil((time - start) * count / length), 0), count);
      amounts[track.kinds[span]] += before(stretch.end) - before(stretch.start);
    });
  }
  return amounts;
}

/**
 * @param {ProfileData} profile the one that the timeline is of
 * @param {TimelineData} timeline
 * @param {Stretch} stretch
 * @returns {ProfileData} a metric that isn't known over time is NaN in it
 */
export function profileOfStretch(profile, timeline, stretch) {
  const { kinds } = timeline;
  const amounts = amountsIn(timeline, stretch);
  const present = [...amounts.keys()].filter((kind) => amounts[kind]);
  /** @type {(tree: TreeData, nodes: number[]) => TreeData} */
  const narrowed = (tree, nodes) => ({
    ...tree,
    labelSets: profile.tree.labelSets,
    sampleNodeSteps: present.map((kind, i) => nodes[kind] - (i ? nodes[present[i - 1]] : 0)),
    sampleLabelSets: present.map((kind) => kinds.labelSets[kind]),
    sampleStates: present.map((kind) =>
      (kinds.states[kind] === IDLE ? WAITING : kinds.states[kind])),
    values: kinds.values.map((worth) =>
      present.map((kind) => (worth.length ? amounts[kind] * worth[kind] : NaN))),
  });
  return {
    ...profile,
    startMs: profile.startMs && profile.startMs + stretch.start / 1e6,
    durationNs: stretch.end - stretch.start,
    // These are counts over the whole recording.
    facts: Object.fromEntries(Object.entries(profile.facts)
      .filter(([key]) => !/rounds|peak/.test(key))),
    tree: narrowed(profile.tree, kinds.nodes),
    lineTree: profile.lineTree && narrowed(profile.lineTree, kinds.lineNodes),
  };
}
