/** Searching, and finding the way back. */
import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { SAMPLES, traceOf } from './profiles.js';

const MANY = traceOf(Array.from({ length: 90 }, (_, i) => `f${i}`));

pageTest('a search marks a function’s callers, and hides none', async (visit) => {
  await visit.show(SAMPLES, '#view=functions&search=read');
  await visit.follow('read');
  assert.deepEqual((await visit.rows('#callers')).map(([name]) => name), ['parse', 'render']);
  await visit.search('rend');
  assert.equal(await visit.text('#callers mark'), 'render');
  assert.equal((await visit.rows('#callers')).length, 2);
});

pageTest('the Callers tab opens the zoomed frame’s function', async (visit) => {
  await visit.show(SAMPLES, '#function=parse');
  await visit.clickFrame(2, 0.8);
  await visit.follow('Callers');
  assert.equal(await visit.text('h2'), 'render');
  await visit.follow('Bottom-up');
  await visit.clickFrame(1, 0.6);
  await visit.follow('Callers');
  assert.equal(await visit.text('h2'), 'draw');
});

pageTest('spaces around a search are ignored, and a bad pattern is explained', async (visit) => {
  await visit.show(SAMPLES);
  await visit.search(' parse ');
  assert.match(await visit.text('[role=status]'), /^1 function found/);
  assert.equal(await visit.page.inputValue('#search'), ' parse ');
  await visit.search('/(/ ');
  assert.match(await visit.text('[role=alert]'), /^Not a valid regular expression: unterminated/);
  await visit.search('/(a)/');
  assert.equal(await visit.page.isVisible('[role=alert]'), false);
});

pageTest('Enter zooms in on each matching frame in turn, the widest first', async (visit) => {
  async function after(key) {
    await visit.navigate(() => visit.press(key));
    return (await visit.text('.inspector')).split(' ', 3).join(' ');
  }
  await visit.show(SAMPLES);
  await visit.search('/read|draw/');
  assert.equal(await after('Enter'), 'read Total 30');
  assert.equal(await after('Enter'), 'draw Total 25');
  assert.equal(await after('Shift+Enter'), 'read Total 30');
  assert.equal(await after('Shift+Enter'), 'read Total 10');
  await visit.follow('Bottom-up');
  await visit.search('render');
  assert.equal(await after('Enter'), 'render Total 25');
  assert.equal(await after('Enter'), 'render Total 10');
  assert.equal(await after('Enter'), 'render Total 25');
});

pageTest('Enter goes through the matches of a list', async (visit) => {
  await visit.show(SAMPLES, '#view=functions');
  await visit.search('re');
  await visit.press('Enter');
  assert.match(await visit.text('.current-match'), /^read /);
  await visit.press('Enter');
  assert.match(await visit.text('.current-match'), /^render /);
  await visit.follow('Chains');
  await visit.press('/', 'Enter');
  assert.equal(await visit.text('.current-match'), 'read');
});

pageTest('the back button undoes a whole search, and stays on the page', async (visit) => {
  await visit.show(SAMPLES, '#view=functions');
  await visit.press('/');
  for (const key of 'dra') await visit.navigate(() => visit.press(key));
  await visit.back();
  assert.equal(await visit.page.inputValue('#search'), '');
  assert.equal((await visit.rows('#functions')).length, 5);
});

pageTest('the back button returns the keyboard to its frame', async (visit) => {
  await visit.show(SAMPLES);
  await visit.press('/', 'Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight');
  for (const key of ['c', 'Enter']) {
    await visit.navigate(() => visit.press(key));
    await visit.back();
    assert.match(await visit.text('.inspector'), /^render /);
  }
  await visit.press('ArrowDown');
  assert.match(await visit.text('.inspector'), /^draw /);
});

pageTest('the back button returns to an opened chain, and to the link in it', async (visit) => {
  const callers = Array.from({ length: 12 }, (_, i) => `f${i}`).join(';');
  await visit.show(`${callers};one 2\n${callers};two 1\n`, '#view=chains');
  const more = visit.page.locator('.chain button').first();
  await more.click();
  await more.click();
  await visit.navigate(() => visit.press('Enter'));
  await visit.back();
  assert.equal(await visit.page.locator('.chain button').count(), 0);
  assert.equal(await visit.text('.chain:nth-child(2) :focus'), 'f6');
});

for (const width of [1200, 800, 400]) {
  pageTest(`column headings stay in sight, in a window ${width} pixels wide`, async (visit) => {
    await visit.show(MANY, '#view=functions');
    await visit.page.waitForFunction(() => {
      scrollTo(0, 1500);
      const heading = document.getElementById('functions-by-self');
      const { x, y, height } = heading.getBoundingClientRect();
      return scrollY === 1500 && document.elementFromPoint(x + 2, y + height / 2) === heading;
    });
  }, { viewport: { width, height: 600 } });
}
