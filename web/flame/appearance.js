/** What a frame's colour means, and the legend that says so. */
import { html } from '../dom.js';
import { changeOf, isProven, readChange } from '../model/changes.js';
import { CALLS, IS_HEAP, nameOf, page } from '../model/data.js';
import { NONE } from '../model/stacks.js';
import { family } from '../names.js';
import { metricTitle, showWithShare } from '../units.js';
import { showCallChange } from '../views/change.js';

/** @import { Change } from '../model/changes.js' */
/** @import { Choice } from '../model/choice.js' */
/** @import { DiffData } from '../model/data.js' */
/** @import { Frame } from './frames.js' */
/** @import { Appearance } from './paint.js' */

const FAMILY_COLOURS = 8;
/** The colour gets one shade deeper at each of these relative changes. */
const SHADE_STEPS = [0.15, 0.5];

/** @param {string} name */
function familyColour(name) {
  let hash = 0;
  for (const letter of family(name)) hash = (hash * 31 + letter.charCodeAt(0)) % 65521;
  return `--frame-${hash % FAMILY_COLOURS}`;
}

/**
 * A change within the noise gets no colour. An unproven change that is large gets a pale colour and
 * a question mark.
 * @param {Change} change
 */
function changeAppearance(change) {
  const shade = SHADE_STEPS.filter((step) => Math.abs(change.relative) >= step).length;
  const [hue, arrow, hint] = change.difference > 0 ? ['more', '▲', '△'] : ['less', '▼', '▽'];
  if (isProven(change)) return { colour: `--${hue}-${shade}`, mark: `${arrow} ` };
  if (change.verdict === 'unproven' && shade) return { colour: `--${hue}-0`, mark: `${hint}? ` };
  return { colour: '--frame-plain' };
}

/**
 * A holder's name is a whole path, of which the frame above shows the start.
 * @param {Frame} frame
 */
function frameName({ fn, parent }) {
  const name = nameOf(fn);
  const start = IS_HEAP && parent && parent.fn !== NONE ? nameOf(parent.fn) : '';
  return (name.startsWith(start) && name.slice(start.length)) || name;
}

/**
 * @param {Frame} frame
 * @param {Choice} choice
 * @returns {Appearance}
 */
export function appearanceOf(frame, { metric, measured, basis, measure, search }) {
  const { fn, value } = frame;
  const { diff } = page;
  const change = diff
    && (fn === NONE ? readChange(diff.totals[metric]) : changeOf(diff, fn, metric, basis));
  // A mark for calls must not stand beside a time, which it says nothing of.
  const figure = () => (change && metric === CALLS
    ? `calls ${showCallChange(change)}`
    : showWithShare(value, measure.total, measured));
  if (fn === NONE) {
    const appearance = change ? changeAppearance(change) : { colour: '--frame-plain' };
    return { name: 'all', figure, ...appearance };
  }
  const appearance = { name: frameName(frame), figure, faint: !search.matches(fn) };
  if (change) return { ...appearance, ...changeAppearance(change) };
  if (search.active && !appearance.faint) return { ...appearance, colour: '--frame-match' };
  if (value < 0) return { ...appearance, colour: '--frame-negative', mark: '− ' };
  return { ...appearance, colour: familyColour(nameOf(fn)) };
}

/**
 * @param {string} text
 * @param {string[]} colours
 */
export function legendEntry(text, ...colours) {
  const swatches = colours.map((colour) =>
    html('i', { class: 'swatch', style: `background: var(${colour})` }));
  return html('span', {}, ...swatches, text);
}

/**
 * @param {DiffData} diff
 * @param {Choice} choice
 */
export function diffLegend(diff, { metric, basis }) {
  const compared = metricTitle(metric) + (metric === CALLS ? '' : `, ${basis}`);
  const canProve = diff.hasIntervals || isProven(readChange(diff.totals[metric]))
    || diff.functions.some((fn) => isProven(changeOf(diff, fn, metric, basis)));
  const noun = metric === CALLS ? ' calls' : '';
  const entries = canProve
    ? [
      legendEntry(`▲ more${noun}`, '--more-0', '--more-1', '--more-2'),
      legendEntry(noun ? '▼ fewer calls' : '▼ less', '--less-0', '--less-1', '--less-2'),
      legendEntry(diff.hasIntervals ? 'no proven change' : 'as many', '--frame-plain'),
      diff.hasIntervals && legendEntry('△? ▽? large, but unproven'),
    ]
    : [
      legendEntry('△? more, unproven', '--more-0'),
      legendEntry('▽? less, unproven', '--less-0'),
      legendEntry(`within ${SHADE_STEPS[0] * 100}%`, '--frame-plain'),
    ];
  return html('span', { class: 'legend' },
    html('span', {}, `Colour is each function’s overall change (${compared}):`), ...entries);
}
