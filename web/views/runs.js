/** The requests one by one. The slowest can be opened, and every view then shows that one alone. */
import { html } from '../dom.js';
import { passesFilters } from '../model/labels.js';
import { openedRun, requestOf, runId } from '../model/runs.js';
import { LABEL_PREFIX, address, labelFilters, setting, viewAddress } from '../route.js';
import { counted, showBytes, showCount, showDuration } from '../units.js';
import { caption, emptyNotice } from './parts.js';
import { byNumber, sortedTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { RunData, RunsData } from '../model/runs.js' */
/** @import { Column } from './table.js' */

/** @param {RunData} run */
function requestCell(run) {
  const { fatal, signal } = run.facts;
  const noFilters = Object.fromEntries(labelFilters().map(([key]) => [LABEL_PREFIX + key, null]));
  const link = {
    class: 'link',
    href: viewAddress('flame', { run: runId(run), search: null, ...noFilters }),
    'aria-current': run === openedRun() && 'true',
  };
  return html('div', {},
    html('div', { class: 'request' },
      run.profile === undefined ? requestOf(run) : html('a', link, requestOf(run)),
      ' ',
      (fatal || signal)
        && html('span', { class: 'badge' }, fatal ? 'Fatal error' : `Signal ${signal}`)),
    html('span', { class: 'place' }, run.file));
}

/**
 * A column for a fact that is a number, if any run has it.
 * @param {RunData[]} rows
 * @param {string} key
 * @param {string} title
 * @param {(number: number) => string} show
 * @returns {Column<RunData> | false}
 */
function factColumn(rows, key, title, show) {
  return rows.some(({ facts }) => facts[key]) && {
    key,
    title,
    compare: byNumber(({ facts }) => Number(facts[key]) || 0),
    cell: ({ facts }) => (Number.isFinite(Number(facts[key])) ? show(Number(facts[key])) : '–'),
  };
}

/**
 * @param {RunData[]} rows
 * @returns {(Column<RunData> | false)[]}
 */
function runColumns(rows) {
  return [
    {
      key: 'name',
      title: 'Request',
      compare: (a, b) => (a.facts.path ?? '').localeCompare(b.facts.path ?? '', 'en'),
      cell: requestCell,
    },
    {
      key: 'time',
      title: 'Started (UTC)',
      fit: 'wide',
      compare: byNumber((run) => run.startMs),
      cell: ({ startMs }) =>
        (startMs ? new Date(startMs).toISOString().slice(0, 19).replace('T', ' ') : '–'),
    },
    {
      key: 'duration',
      title: 'Duration',
      compare: byNumber((run) => run.durationNs),
      cell: ({ durationNs }) => (durationNs ? showDuration(durationNs) : '–'),
    },
    factColumn(rows, 'status', 'Status', String),
    factColumn(rows, 'peak_memory', 'Peak memory', showBytes),
  ];
}

/**
 * Says what the page had no room for.
 * @param {RunsData} runs
 */
function leftOut({ count, rows, profiles }) {
  const unlisted = rows.length < count
    && `Only the slowest ${showCount(rows.length)} of ${showCount(count)} fit in this page; `
      + '“xhstack report --runs” lists all.';
  const unopened = profiles.length < rows.length
    ? `${showCount(profiles.length)} of the slowest can be opened here. For any other, run `
      + '“xhstack report FILE -o run.html”.'
    : 'Choose one to see it alone.';
  return [unlisted, unopened];
}

/**
 * @param {RunsData} runs
 * @param {Choice} choice
 */
export function runsView(runs, { search, filters }) {
  const asksForLabel = setting('search')?.includes('=');
  const ofRuns = filters.filter(([key]) => runs.rows.some(({ facts }) => facts[key]));
  const rows = runs.rows.filter(({ facts }) => passesFilters(ofRuns, facts)).filter((run) =>
    [requestOf(run), run.file].some(search.matchesText)
    || Object.entries(run.facts).some(([key, value]) =>
      asksForLabel && search.matchesText(`${key}=${value}`)));
  if (!rows.length) return [emptyNotice('No run matches.')];
  return [
    caption(`${counted(rows.length, 'run')}.`, ...leftOut(runs)),
    sortedTable('runs', rows, runColumns(rows), 'duration'),
  ];
}

/** While one run is opened, says so, with the way back. */
export function openedRunNotice() {
  const run = openedRun();
  return run && html('p', { class: 'opened-run' },
    'One run: ', html('b', {}, requestOf(run)), ' ',
    html('span', { class: 'place' }, run.file), ' ',
    html('a', { id: 'all-runs', class: 'link', href: address({ run: null, zoom: null }) },
      'Show all runs together'));
}
