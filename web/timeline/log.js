/** What each thread did when, as src/formats/html/timeline.c writes it. Times are nanoseconds. */
import { page } from '../model/data.js';

/**
 * @typedef {object} TimelineData
 * @property {number} lengthNs
 * @property {number} tickNs the unit of the tracks' times
 * @property {number} stallNs how long a stall is at least
 * @property {boolean} traced its spans were timed, not sampled
 * @property {KindsData} kinds
 * @property {TrackData[]} tracks
 */

/**
 * A kind is a stack with its labels and state. Each span of time is of one kind.
 * @typedef {object} KindsData
 * @property {number[]} nodes in the profile's tree
 * @property {number[]} lineNodes in its line tree, if it has one
 * @property {number[]} labelSets
 * @property {number[]} states indexes into STATES
 * @property {number[][]} values by metric: what one sample, or one traced tick, is worth;
 *   empty for a metric that isn't known over time
 */

/**
 * @typedef {object} TrackData
 * @property {number} id what the address calls it
 * @property {number} tid 0 if unknown
 * @property {string} name
 * @property {number[]} spans five numbers for each, in order: ticks since the last one's end, its
 *   length in ticks, its kind, how many samples it holds (0 in a trace), and how many of its
 *   innermost frames are known to be new calls
 * @property {Mark[]} stalls
 * @property {Mark[]} requests
 * @property {number[]} memory two numbers for each reading: its tick, and the bytes in use
 */

/** @typedef {{start: number, end: number}} Stretch */
/** @typedef {Stretch & {title: string}} Mark */

const NUMBERS_PER_SPAN = 5;

export const STATES = ['sampled', 'running', 'waiting', 'idle'];
export const IDLE = 3;

/** Undefined for a diff, and for a profile that doesn't say when. */
export const TIMELINE = page.timeline;

export class Track {
  /**
   * @param {TrackData} data
   * @param {TimelineData} timeline
   */
  constructor(data, { tickNs, kinds }) {
    const { spans } = data;
    this.data = data;
    this.id = String(data.id);
    this.name = [data.name, data.tid].filter(Boolean).join(' ') || 'the program';
    this.size = spans.length / NUMBERS_PER_SPAN;
    this.starts = new Float64Array(this.size);
    this.ends = new Float64Array(this.size);
    this.kinds = new Int32Array(this.size);
    this.counts = new Float64Array(this.size);
    this.entered = new Int32Array(this.size);
    /** How long it was not idle. */
    this.busy = 0;
    for (let i = 0, at = 0, now = 0; i < this.size; i++, at += NUMBERS_PER_SPAN) {
      const length = spans[at + 1] * tickNs;
      this.starts[i] = now += spans[at] * tickNs;
      this.ends[i] = now += length;
      this.kinds[i] = spans[at + 2];
      this.counts[i] = spans[at + 3] || spans[at + 1];
      this.entered[i] = spans[at + 4];
      if (kinds.states[this.kinds[i]] !== IDLE) this.busy += length;
    }
  }

  /**
   * Visits, in order, the index of each span that reaches into a stretch.
   * @param {Stretch} stretch
   * @param {(span: number) => void} visit
   */
  eachSpan({ start, end }, visit) {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] > start) high = middle;
      else low = middle + 1;
    }
    for (let i = low; i < this.size && this.starts[i] < end; i++) visit(i);
  }
}

/** @type {Track[] | undefined} */
let unpackedTracks;

/**
 * Those with a stall come first, then the busy ones; among equals, the order is the profile's.
 * @param {TimelineData} timeline
 */
export function allTracks(timeline) {
  /** @param {Track} track */
  const rank = ({ data, busy }) =>
    (data.stalls.length ? 0 : busy > timeline.lengthNs / 100 ? 1 : 2);
  return (unpackedTracks ??= timeline.tracks.map((data) => new Track(data, timeline))
    .sort((a, b) => rank(a) - rank(b)));
}

/**
 * Every track's stalls, the earliest first.
 * @param {Track[]} tracks
 */
export function stallsOf(tracks) {
  return tracks.flatMap((track) => track.data.stalls.map((stall) => ({ ...stall, track })))
    .sort((a, b) => a.start - b.start);
}
