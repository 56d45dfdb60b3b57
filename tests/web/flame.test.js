import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { SAMPLES, TRACE, runFile } from './profiles.js';

pageTest("a flame graph's frames are as wide as their share, the widest first", async (visit) => {
  await visit.show(SAMPLES);
  assert.equal(await visit.frameAt(0, 0.5), 'all Total 100 (100.0%)');
  assert.equal(await visit.frameAt(2, 0.59), 'parse Total 60 (60.0%) Self 15 (15.0%)');
  assert.equal(await visit.frameAt(2, 0.61), 'render Total 35 (35.0%) Self 0 (0.0%)');
  assert.equal(await visit.frameAt(2, 0.96), null);
  assert.equal((await visit.colourAt(2, 0.94))[3], 255);
  assert.equal((await visit.colourAt(2, 0.96))[3], 0);
});

pageTest('a zoom can be linked to, and the back button undoes it', async (visit) => {
  await visit.show(SAMPLES);
  await visit.clickFrame(2, 0.7);
  assert.match(await visit.frameAt(3, 0.1), /^draw Total 25 /);
  const link = new URL(visit.page.url()).hash;

  await visit.back();
  assert.match(await visit.frameAt(3, 0.1), /^read Total 30 /);

  await visit.open('page.html', link);
  assert.match(await visit.text('.inspector'), /^render Total 35 /);
  await visit.follow('Reset zoom');
  assert.match(await visit.text('.inspector'), /^all /);
});

pageTest('the bottom-up graph starts from where the samples were spent', async (visit) => {
  await visit.show(SAMPLES);
  await visit.follow('Bottom-up');
  assert.equal(await visit.frameAt(1, 0.49), 'read Total 50 (50.0%)');
  assert.equal(await visit.frameAt(2, 0.39), 'parse Total 40 (40.0%)');
  assert.equal(await visit.frameAt(3, 0.35), 'parse Total 10 (10.0%)');
  await visit.clickFrame(2, 0.45);
  await visit.page.reload();
  assert.match(await visit.text('.inspector'), /^render Total 10 /);
  assert.equal(await visit.frameAt(3, 0.99), 'main Total 10 (10.0%)');
});

pageTest('a search marks its frames, and counts a recursive stack once', async (visit) => {
  await visit.show(SAMPLES);
  const unmarked = await visit.colourAt(2, 0.3);
  await visit.search('PARS');
  assert.equal(await visit.text('[role=status]'), '1 function found, on stacks worth 60 (60.0%)');
  assert.notDeepEqual(await visit.colourAt(2, 0.3), unmarked);
  assert.ok((await visit.colourAt(2, 0.8))[3] < 128, 'the others are faint');

  await visit.search('/^(read|draw)$/');
  assert.match(await visit.text('[role=status]'), /^2 functions .* 75 /);
  await visit.search('read|draw');
  assert.equal(await visit.text('[role=status]'), 'No function matches.');
  await visit.search('/(/');
  assert.equal(await visit.page.getAttribute('#search', 'aria-invalid'), 'true');
});

pageTest('the page can be navigated, zoomed and searched by keyboard alone', async (visit) => {
  await visit.show(SAMPLES);
  await visit.press('/', 'Tab', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowDown');
  assert.match(await visit.text('.inspector'), /^draw /);
  await visit.navigate(() => visit.press('ArrowUp', 'Enter'));
  assert.match(await visit.frameAt(2, 0.01), /^render /);
  await visit.navigate(() => visit.press('Escape'));
  assert.match(await visit.frameAt(2, 0.01), /^parse /);
  await visit.navigate(() => visit.press('End', 'c'));
  assert.equal(await visit.text('h2'), 'read');

  await visit.navigate(() => visit.page.press('#view-functions', 'Enter'));
  await visit.navigate(() => visit.press('Tab', 'Tab', 'Enter'));
  assert.equal(await visit.text('#tabs [aria-current]'), 'Chains');
  await visit.page.keyboard.type('/render');
  await visit.page.getByText('2 unique chains').waitFor();
  assert.equal(await visit.page.inputValue('#search'), 'render');
});

pageTest('freed memory has a width in the flame graph, and a negative value', async (visit) => {
  await visit.show(TRACE);
  await visit.follow('Memory');
  assert.match(await visit.frameAt(0, 0.5), /^all Total 1.00 KiB$/);
  assert.match(await visit.frameAt(2, 0.56), /Cart::load Total 4.00 KiB /);
  assert.match(await visit.frameAt(2, 0.58), /^flush Total -3.00 KiB /);
  assert.match(await visit.text('.caption'), /Negative values/);
});

pageTest('changes in memory use have no shares, and point to better tools', async (visit) => {
  await visit.show(TRACE);
  await visit.follow('Memory');
  assert.doesNotMatch(await visit.frameAt(2, 0.56), /%/);
  assert.match(await visit.text('.notes'), /pmu.*run --allocations.*xhstack heap/);
  await visit.follow('Functions');
  await visit.page.locator('table').waitFor();
  assert.match(await visit.text('table'), /4.00 KiB/);
  assert.doesNotMatch(await visit.text('table'), /%/);
});

pageTest('a stack 20,000 frames deep can be followed to its end', async (visit) => {
  const frames = Array.from({ length: 20_000 }, (_, depth) => `f${depth % 7}`);
  await visit.show(`${frames.join(';')};bottom 3\n`);
  await visit.page.press('canvas', 'End');
  assert.match(await visit.text('.inspector'), /^bottom Total 3 /);
  assert.equal((await visit.colourAt(20_001, 0.5))[3], 255);

  await visit.navigate(() => visit.press('Enter'));
  assert.match(await visit.frameAt(4, 0.5), /^bottom /, 'its callers are folded');
  await visit.follow('Bottom-up');
  await visit.page.press('canvas', 'End');
  assert.match(await visit.text('.inspector'), /^f0 Total 3 /);
  await visit.follow('Functions');
  assert.deepEqual((await visit.rows('#functions'))[1].slice(1), ['0', '0.0%', '3', '100.0%']);
});

pageTest('the bottom-up graph copes with self time at each of 4,000 levels', async (visit) => {
  const depth = 4000;
  const level = (n) => (n ? `walk@${n}` : 'main()');
  const edges = Array.from({ length: depth - 1 }, (_, n) =>
    [`${level(n)}==>${level(n + 1)}`, { ct: 1, wt: depth - n - 1 }]);
  await visit.show(runFile({ 'main()': { ct: 1, wt: depth }, ...Object.fromEntries(edges) }),
    '#view=bottom-up');
  assert.match(await visit.frameAt(2, 0.5), /^walk@\d+ Total 1 µs /);
  const { height } = await visit.page.locator('.flame').boundingBox();
  assert.ok(height < 1000, 'its eight million slivers are left for a zoom');
});
