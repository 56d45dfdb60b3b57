/**
 * Usage: node draw.js PAGE.html [timeline]
 *
 * Prints the seconds from opening a report to its first picture, then "SECONDS WHAT" for each thing
 * that a reader does next. Each is the best of several visits.
 */
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../../tests/web/browsers.js';

const VISITS = 3;
const ACTIONS = [
  ['zooming', 'zoom=1'],
  ['searching', 'search=Parser'],
  ['the bottom-up view', 'view=bottom-up'],
  ['another metric', 'view=bottom-up&metric=mu'],
  ['the function table', 'view=functions'],
  ['sorting it by name', 'view=functions&sort=name'],
  ['callers and callees', 'view=function'],
  ['the chains', 'view=chains'],
];
const TIMELINE_ACTIONS = [
  ['picking a stretch', 'view=timeline&since=1&until=5'],
  ['its flame graph', 'since=1&until=5'],
  ['the whole timeline again', 'view=timeline'],
];
const isTimeline = process.argv[3] === 'timeline';

/**
 * Runs in the page. Goes to the address `hash`, and returns the milliseconds until its picture is
 * painted. If `hash` is empty, returns the milliseconds from opening the page to its first picture.
 * @param {string} hash
 * @returns {Promise<number>}
 */
async function timeToPaint(hash) {
  const start = hash ? performance.now() : 0;
  if (hash) {
    location.hash = hash;
    await new Promise((done) => addEventListener('hashchange', done));
  }
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (!document.querySelector('canvas[width], table, .chains')) throw new Error('nothing drawn');
  return performance.now() - start;
}

const browser = await launchChromium();
const steps = [['', ''], ...(isTimeline ? TIMELINE_ACTIONS : ACTIONS)];
const best = steps.map(() => Infinity);
for (let visit = 0; visit < VISITS; visit++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(pathToFileURL(process.argv[2]).href + (isTimeline ? '#view=timeline' : ''));
  for (const [i, [, hash]] of steps.entries()) {
    best[i] = Math.min(best[i], await page.evaluate(timeToPaint, hash));
  }
  await page.close();
}
await browser.close();
steps.forEach(([what], i) => console.log((best[i] / 1000).toFixed(4), what));
