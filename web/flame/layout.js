/** Where the frames of a zoomed flame graph go. */

/** @import { Frame } from './frames.js' */

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} row
 * @property {number} x
 * @property {number} width
 * @property {boolean} [outside] it is an ancestor of the zoomed frame
 * @property {number} [folded] how many ancestors this one box stands for; `frame` is the last
 */

const NARROWEST_BOX = 0.25;
/**
 * In a bottom-up graph, a deep recursion has millions of very thin boxes. So the narrowest width
 * that is drawn doubles each time that this many boxes have been laid out.
 */
const BOXES_PER_DOUBLING = 25_000;
const ANCESTORS_SHOWN = 2;

/**
 * The rows above the zoomed frame: only the root and the nearest ancestors, so that the zoomed
 * frame stays in sight however deep it is.
 * @param {Frame} zoomed
 * @param {number} width
 * @returns {Box[][]}
 */
function ancestorRows(zoomed, width) {
  const frames = [];
  for (let frame = zoomed.parent; frame; frame = frame.parent) frames.push(frame);
  frames.reverse();
  const folded = frames.length - ANCESTORS_SHOWN - 1;
  if (folded > 1) frames.splice(1, folded - 1);
  return frames.map((frame, row) => [
    { frame, row, x: 0, width, outside: true, folded: row === 1 && folded > 1 ? folded : 0 },
  ]);
}

/**
 * @param {Box} parent
 * @param {number} scale pixels for each unit of weight
 * @param {number} narrowest
 */
function childBoxes(parent, scale, narrowest) {
  /** @type {Box[]} */
  const boxes = [];
  let x = parent.x;
  for (const frame of parent.frame.children()) {
    const width = frame.weight * scale;
    if (width < narrowest) break;
    boxes.push({ frame, row: parent.row + 1, x, width });
    x += width;
  }
  return boxes;
}

/**
 * @param {Frame} zoomed the frame that takes the whole width
 * @param {number} width in pixels
 * @returns {{rows: Box[][], top: Box}} each row from left to right, and the zoomed frame's box
 */
export function layOut(zoomed, width) {
  const rows = ancestorRows(zoomed, width);
  const scale = width / zoomed.weight;
  const top = { frame: zoomed, row: rows.length, x: 0, width };
  for (let row = [top], count = 0; row.length; count += row.length) {
    rows.push(row);
    const doublings = Math.floor(count / BOXES_PER_DOUBLING);
    const narrowest = Math.min(NARROWEST_BOX * 2 ** doublings, width / 2);
    row = row.flatMap((parent) => childBoxes(parent, scale, narrowest));
  }
  return { rows, top };
}

/**
 * The box that an arrow key leads to, if any.
 * @param {Box[][]} rows
 * @param {Box} box
 * @param {string} key
 * @returns {Box | undefined}
 */
export function boxBeside(rows, box, key) {
  const row = rows[box.row];
  switch (key) {
    case 'ArrowLeft':
      return row[row.indexOf(box) - 1];
    case 'ArrowRight':
      return row[row.indexOf(box) + 1];
    case 'ArrowUp':
      return boxAt(rows, box.row - 1, box.x + box.width / 2);
    case 'ArrowDown':
      return rows[box.row + 1]?.find((below) => box.outside || below.frame.parent === box.frame);
  }
}

/**
 * @param {Box[][]} rows
 * @param {number} row
 * @param {number} x
 * @returns {Box | undefined}
 */
export function boxAt(rows, row, x) {
  return rows[row]?.find((box) => x >= box.x && x < box.x + box.width);
}
