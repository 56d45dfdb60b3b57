/** The lines that cost most. */
import { html } from '../dom.js';
import { nameOf, page } from '../model/data.js';
import { lineSums, showLine } from '../model/lines.js';
import { nameElement } from '../names.js';
import { sourceAddress } from '../route.js';
import { counted } from '../units.js';
import { sumColumns } from './functions.js';
import { caption, emptyNotice } from './parts.js';
import { sortedTable } from './table.js';

/** @import { Choice } from '../model/choice.js' */
/** @import { LineSums } from '../model/lines.js' */
/** @import { Column } from './table.js' */

/**
 * The line's code, if the page has it.
 * @param {LineSums} line
 */
function codeOf({ fn, file, number }) {
  const source = file === page.functions.files[fn] ? page.sources?.[fn] : undefined;
  return source?.texts[source.numbers.indexOf(number)]?.trim();
}

/** @type {Column<LineSums>} */
const LINE_COLUMN = {
  key: 'name',
  title: 'Line',
  compare: (a, b) => a.file.localeCompare(b.file, 'en') || a.number - b.number,
  cell: (line) => html('div', {},
    html('div', { class: 'clamped' },
      html('a', { href: sourceAddress(nameOf(line.fn)) }, nameElement(nameOf(line.fn)))),
    html('span', { class: 'place' }, showLine(line)),
    codeOf(line) && html('code', { class: 'excerpt' }, codeOf(line))),
};

/** @param {Choice} choice */
export function linesView(choice) {
  const rows = lineSums(choice.measure).filter(({ fn }) => choice.search.matches(fn));
  if (!rows.length) return [emptyNotice('No line matches.')];
  return [
    caption(`${counted(rows.length, 'line')}. `
      + 'Self is spent on the line itself; inclusive adds all that is called from it.'),
    sortedTable('lines', rows, [LINE_COLUMN, ...sumColumns(choice)], 'self'),
  ];
}
