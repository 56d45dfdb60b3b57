/** The runs that the page's profile is the sum of, as src/formats/html/runs.c writes them. */
import { setting } from '../route.js';
import { page } from './data.js';

/** @import { ProfileData } from './data.js' */

/**
 * @typedef {object} RunsData
 * @property {number} count of all runs, also those that have no row
 * @property {RunData[]} rows the slowest first
 * @property {ProfileData[]} profiles of the slowest runs
 * @property {ProfileData[]} paths for each of the costliest paths, the sum of its runs
 */

/**
 * @typedef {object} RunData
 * @property {string} file
 * @property {number} startMs this and the next are 0 when unknown
 * @property {number} durationNs
 * @property {Record<string, string | undefined>} facts those of src/profile/runs.h
 * @property {number} [profile] an index into `profiles`, if the run can be opened
 */

/**
 * What the address calls a run. Files of two folders may have the same name.
 * @param {RunData} run
 */
export function runId({ file, profile }) {
  return `${profile}-${file.split('.')[0]}`;
}

/** The run that the address asks for, if the page holds its profile. */
export function openedRun() {
  const id = setting('run');
  if (id === null) return undefined;
  return page.runs?.rows.find((run) => run.profile !== undefined && runId(run) === id);
}

/** The opened run's profile; undefined while the sum is shown. */
export function openedProfile() {
  return page.runs?.profiles[openedRun()?.profile ?? -1];
}

/**
 * "GET /index.php?title&action", or a job's name.
 * @param {RunData} run
 */
export function requestOf({ file, facts: { job, method, path, query_keys: keys } }) {
  if (job) return `job ${job}`;
  if (!path) return file;
  return `${method ? `${method} ` : ''}${path}${keys ? `?${keys}` : ''}`;
}
