/** The cost of each package, file or module. */
import { html } from '../dom.js';
import { ownerSums } from '../model/owners.js';
import { nameElement } from '../names.js';
import { counted } from '../units.js';
import { sumColumns } from './functions.js';
import { caption, emptyNotice, stacksCaveat } from './parts.js';
import { sortedTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { Column } from './table.js' */

const CHARGE_CAPTIONS = {
  helpers: 'Builtins count for their caller, and so do the framework and libraries when a plugin '
    + 'calls them.',
  builtins: 'Builtins count for their caller.',
  none: 'Nothing counts for its caller.',
};

/** @param {Choice} choice */
export function ownersView(choice) {
  const { measure, grouping, charge, search } = choice;
  const rows = ownerSums(measure, grouping, charge).filter(({ name }) => search.matchesText(name));
  if (!rows.length) return [emptyNotice(`No ${grouping} matches.`)];
  /** @type {Column<{name: string}>} */
  const nameColumn = {
    key: 'name',
    title: grouping.charAt(0).toUpperCase() + grouping.slice(1),
    compare: (a, b) => a.name.localeCompare(b.name, 'en'),
    cell: ({ name }) => html('div', { class: 'clamped' }, nameElement(name)),
  };
  const rule = charge === 'helpers' && grouping !== 'package' ? 'builtins' : charge;
  return [
    caption(stacksCaveat(choice), `${counted(rows.length, grouping)}. ${CHARGE_CAPTIONS[rule]}`),
    sortedTable('owners', rows, [nameColumn, ...sumColumns(choice)], 'self'),
  ];
}
