/** Draws the page, and again whenever its address changes. */
import { byId, fill } from './dom.js';
import { pageHeader } from './header.js';
import { followAddress } from './history.js';
import { currentChoice } from './model/choice.js';
import { page } from './model/data.js';
import { openedProfile } from './model/runs.js';
import { followSearchBox, showSearch } from './search-box.js';
import { TIMELINE } from './timeline/log.js';
import { overview } from './timeline/overview.js';
import { timelineView } from './timeline/view.js';
import { choosers, tabs } from './toolbar.js';
import { chainsView } from './views/chains.js';
import { changesView } from './views/changes.js';
import { nothingLeftNotice } from './views/filters.js';
import { flameView } from './views/flame.js';
import { functionView } from './views/function.js';
import { functionsView } from './views/functions.js';
import { linesView } from './views/lines.js';
import { ownersView } from './views/owners.js';
import { emptyNotice } from './views/parts.js';
import { queriesView } from './views/queries.js';
import { runsView } from './views/runs.js';
import { sourceView } from './views/source.js';

/** @import { Choice } from './model/choice.js' */

let viewLife = new AbortController();

/**
 * @param {Choice} choice
 * @param {AbortSignal} signal
 */
function viewFor(choice, signal) {
  if (choice.filters.length && choice.measure.isEmpty && choice.view !== 'runs') {
    return [nothingLeftNotice(choice)];
  }
  switch (choice.view) {
    case 'functions':
      return page.diff ? changesView(page.diff, choice) : functionsView(choice);
    case 'function':
      return functionView(choice);
    case 'chains':
      return chainsView(choice);
    case 'timeline':
      return TIMELINE ? timelineView(TIMELINE, choice, signal) : [];
    case 'lines':
      return linesView(choice);
    case 'source':
      return sourceView(choice);
    case 'packages':
      return ownersView(choice);
    case 'queries':
      return queriesView(choice);
    case 'runs':
      return page.runs ? runsView(page.runs, choice) : [];
    default:
      return flameView(choice, signal);
  }
}

function draw() {
  const choice = currentChoice();
  const focused = document.activeElement;
  viewLife.abort();
  viewLife = new AbortController();
  showSearch(choice.search);
  fill(byId('page-header'), pageHeader(choice));
  const timeline = openedProfile() ? undefined : TIMELINE;
  byId('when').hidden = !timeline;
  fill(byId('when'), timeline ? overview(timeline, viewLife.signal) : []);
  fill(byId('tabs'), tabs(choice));
  fill(byId('choices'), choosers(choice));
  fill(byId('view'), viewFor(choice, viewLife.signal));
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? byId('view')).focus({ preventScroll: true });
  }
}

/** Column headings stick below the toolbar, whose height depends on how it wraps. */
function followToolbarHeight() {
  const toolbar = byId('toolbar');
  new ResizeObserver(() => {
    const { height } = toolbar.getBoundingClientRect();
    document.documentElement.style.setProperty('--toolbar-height', `${height}px`);
  }).observe(toolbar);
}

if (page.metrics.length && page.functions.names.length) {
  followAddress(draw);
  followToolbarHeight();
  followSearchBox();
  draw();
} else {
  fill(byId('page-header'), pageHeader());
  byId('toolbar').hidden = true;
  fill(byId('view'), [emptyNotice('This profile is empty: nothing was recorded.')]);
}
