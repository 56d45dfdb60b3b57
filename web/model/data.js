/**
 * The data that src/formats/html/data.c writes into the page. Tables are stored column by column,
 * as one array for each column. `values` has a column for each metric. A function is given as an
 * index into `functions`.
 */
import { byId } from '../dom.js';

/**
 * @typedef {object} PageData
 * @property {string} title
 * @property {string} version
 * @property {string[]} notes
 * @property {string[]} filters the command's options that chose what the page holds
 * @property {Metric[]} metrics
 * @property {{names: string[], files: string[], lines: number[]}} functions no two have the same
 *   name, as namesakes are named with their places
 * @property {{functions: number[], files: string[], numbers: number[]}} lines a file is empty if
 *   it is the function's own, and a number is 0 if unknown
 * @property {Record<string, OwnersData>} owners by "package", "file" and "module", where known
 * @property {Record<number, SourceData>} [sources] by function; only if they were asked for
 * @property {ProfileData[]} profiles one, or a diff's before and after
 * @property {DiffData} [diff]
 * @property {import('../timeline/log.js').TimelineData} [timeline] of the one profile
 * @property {import('./runs.js').RunsData} [runs] if the profile is a sum of requests
 */

/**
 * @typedef {object} OwnersData
 * @property {string[]} names by owner
 * @property {number[]} roles by owner
 * @property {number[]} ofFunction each function's owner
 */

/**
 * @typedef {object} SourceData
 * @property {number[]} numbers of the lines, rising; none if the source can't be shown
 * @property {string[]} texts of those lines
 * @property {string} [caveat] why it isn't shown, or may not fit
 */

/** @typedef {{name: string, unit: 'count' | 'microseconds' | 'nanoseconds' | 'bytes'}} Metric */

/**
 * @typedef {object} ProfileData
 * @property {number} runs how many runs were added up in its values
 * @property {boolean} estimated all its figures are estimates, not only its tree
 * @property {number} startMs this and the next two are 0 when unknown
 * @property {number} durationNs
 * @property {number} periodNs
 * @property {Record<string, string>} facts
 * @property {TreeData} tree
 * @property {TreeData} [lineTree] the same stacks, with indexes into `lines` in place of functions
 * @property {GraphData} [graph] the figures that the tree was estimated from
 */

/**
 * A column of steps holds each number's difference from the one before it.
 * @typedef {object} TreeData
 * @property {boolean} estimated
 * @property {number[]} parentSteps by node
 * @property {number[]} functions by node
 * @property {number[]} sampleNodeSteps by sample
 * @property {number[]} sampleLabelSets by sample; empty if none has labels
 * @property {number[]} sampleStates by sample, RUNNING, WAITING or 0; empty if none is known
 * @property {number[][]} values by sample
 * @property {Record<string, string>[]} labelSets
 */

/**
 * @typedef {object} GraphData
 * @property {number[]} functions
 * @property {number[][]} self in the order of `functions`
 * @property {number[][]} inclusive likewise
 * @property {number[]} callers by edge
 * @property {number[]} callees by edge
 * @property {number[][]} values by edge
 */

/**
 * @typedef {object} DiffData
 * @property {boolean} hasIntervals
 * @property {boolean} inShares functions' values are percentages of their run's total
 * @property {ChangeData[]} totals by metric
 * @property {TrailStep[][]} trails by metric
 * @property {[string, number, number, ...ChangeData[]][]} paths each with its runs before and
 *   after, and its totals; empty unless there are several
 * @property {[number, number, ...ChangeData[]][]} edges caller or -1, callee, and each metric
 * @property {number[]} functions
 * @property {ChangeData[][]} self by metric, then in the order of `functions`
 * @property {ChangeData[][]} inclusive likewise; empty for calls
 */

/**
 * As in src/profile/trail.h. `edge` is an index into the diff's edges.
 * @typedef {{edge: number, level: number, certainty: string, isBranch: boolean, isRelay: boolean,
 *   isEnd: boolean}} TrailStep
 */

/**
 * The verdict's index, before, after, the ends of the interval if there is one, and 1 if trimmed.
 * @typedef {[number, number, number, number?, number?, number?]} ChangeData
 */

/** @type {PageData} */
export const page = JSON.parse(byId('profile').textContent ?? '');

/** The metric that counts calls, or -1. It isn't summed into callers, as the others are. */
export const CALLS = page.metrics.findIndex((metric) => metric.name === 'ct');

/** Whether it is a snapshot from `xhstack heap`, as in src/profile/holders.h. */
export const IS_HEAP = page.metrics[0]?.name === 'held';

/** A sample's states, as in src/profile/profile.h. */
export const RUNNING = 1;
export const WAITING = 2;

/** The label of a sample whose thread waited for work. */
export const IDLE_LABEL = 'idle';

/** @param {number} fn */
export function nameOf(fn) {
  return page.functions.names[fn];
}

/**
 * "file:line", or as much of it as is known.
 * @param {number} fn
 */
export function placeOf(fn) {
  const { files, lines } = page.functions;
  return files[fn] && lines[fn] ? `${files[fn]}:${lines[fn]}` : (files[fn] ?? '');
}
