import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { AWKWARD_NAMES, SAMPLES, TRACE, runFile, traceOf } from './profiles.js';

/** Each frame's tooltip, row, and left and right ends in percent. */
async function framesOf({ page }) {
  assert.equal(await page.locator('parsererror, script, img').count(), 0);
  return page.$$eval('g', (groups) => {
    const boxes = groups.map((group) => group.querySelector('rect').getBBox());
    const percent = (x) => Math.round((100 * (x - boxes[0].x)) / boxes[0].width);
    return boxes.map(({ x, y, width }, i) => [
      groups[i].firstChild.textContent, (y - boxes[0].y) / 18, percent(x), percent(x + width),
    ]);
  });
}

pageTest('SVG: each frame has its place and its exact value', async (visit) => {
  await visit.show(SAMPLES, '', 'flame.svg');
  assert.deepEqual((await framesOf(visit)).sort((a, b) => a[1] - b[1] || a[2] - b[2]), [
    ['all (100 samples, 100.00%)', 0, 0, 100],
    ['main (100 samples, 100.00%)', 1, 0, 100],
    ['parse (60 samples, 60.00%)', 2, 0, 60],
    ['render (35 samples, 35.00%)', 2, 60, 95],
    ['read (30 samples, 30.00%)', 3, 0, 30],
    ['parse (15 samples, 15.00%)', 3, 30, 45],
    ['draw (25 samples, 25.00%)', 3, 60, 85],
    ['read (10 samples, 10.00%)', 3, 85, 95],
    ['read (10 samples, 10.00%)', 4, 30, 40],
    ['parse (5 samples, 5.00%)', 4, 40, 45],
  ]);
  assert.doesNotMatch(await visit.page.textContent('svg'), /estimated/);
});

pageTest('SVG: a trace keeps its total, and is called estimated', async (visit) => {
  await visit.show(TRACE, '', 'flame.svg');
  assert.equal((await framesOf(visit))[0][0], 'all (10,000 us, 100.00%)');
  assert.match(await visit.page.textContent('svg'), /estimated/);

  visit.xhstack('convert', 'profile', '--metric', 'mu', '-o', 'memory.svg');
  await visit.open('memory.svg');
  assert.deepEqual((await framesOf(visit)).find(([title]) => title.startsWith('flush')),
    ['flush (-3,072 bytes)', 2, 57, 100]);
});

pageTest('SVG: names are never markup, and labels fit in their frames', async (visit) => {
  const names = new Map([...AWKWARD_NAMES, ['not\xef\xbf\xbfxml', 'not\\uffffxml']]);
  await visit.show(traceOf([...names.keys()]), '', 'flame.svg');
  const shown = (await framesOf(visit)).slice(2).map(([title]) => title.replace(/ \(100 us.*/, ''));
  assert.deepEqual(shown.sort(), [...names.values()].sort());
  assert.ok(await visit.page.locator('g text').count() > 2, 'the frames have labels');
  const spilled = await visit.page.$$eval('g text', (labels) => labels
    .filter((label) => label.getBBox().width > label.previousSibling.getBBox().width)
    .map((label) => label.textContent));
  assert.deepEqual(spilled, []);
});

pageTest('SVG: a very deep stack and an empty profile are both drawn', async (visit) => {
  await visit.show(`${'f;'.repeat(20_000)}bottom 1\n`, '', 'flame.svg');
  assert.equal(await visit.page.textContent('g:last-of-type title'), 'bottom (1 samples, 100.00%)');
  await visit.show(runFile({ 'main()': { ct: 1, wt: 0 } }), '', 'flame.svg');
  assert.deepEqual(await framesOf(visit), [['all (0 us)', 0, 0, 100]]);
});
