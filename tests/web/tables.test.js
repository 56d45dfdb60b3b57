import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { REQUESTS, SAMPLES, STACK_LOG, TRACE, traceOf } from './profiles.js';

const names = (rows) => rows.map(([name]) => name);

pageTest('the table has calls, self and inclusive values, and sorts by each', async (visit) => {
  await visit.show(TRACE, '#view=functions');
  assert.deepEqual((await visit.rows('#functions')).slice(0, 2), [
    ['query', '10', '5.00 ms', '50.0%', '5.00 ms', '50.0%', '500 µs'],
    ['App\\Shop\\Cart::load', '2', '2.00 ms', '20.0%', '6.00 ms', '60.0%', '3.00 ms'],
  ]);
  const order = async () => names(await visit.rows('#functions')).map((name) => name[0]).join('');
  await visit.navigate(() => visit.page.click('#functions-by-inclusive'));
  assert.equal(await order(), 'mAqf');
  await visit.navigate(() => visit.press('Enter'));
  assert.equal(await order(), 'fqAm');
  await visit.navigate(() => visit.page.click('#functions-by-name'));
  assert.equal(await order(), 'Afmq');
  await visit.search('Shop\\Cart');
  assert.equal(await order(), 'A');
});

pageTest('a table of recursive stacks has the same numbers as `xhstack report`', async (visit) => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const stack = () => Array.from({ length: 1 + random(12) }, () => `f${random(20)}`).join(';');
  const tree = Array.from({ length: 150 }, () => `${stack()} ${1 + random(3)}\n`).join('');
  await visit.show(tree, '#view=functions');
  const { functions } = JSON.parse(visit.xhstack('report', 'profile', '--format', 'json'));
  assert.equal(functions.length, 20);
  assert.deepEqual(
    (await visit.rows('#functions')).map(([name, self, , all]) => [name, +self, +all]).sort(),
    functions.map(({ name, samples }) => [name, samples.self, samples.inclusive]).sort());
});

pageTest('the page shows several runs as their sum or their average', async (visit) => {
  visit.write({ 'runs/1': TRACE, 'runs/2': TRACE });
  visit.xhstack('convert', 'runs', '-o', 'page.html');
  await visit.open('page.html', '#view=functions');
  assert.match(await visit.text('.facts'), /Sum of 2 runs Wall time 20.0 ms/);
  assert.deepEqual((await visit.rows('#functions'))[0].slice(0, 3), ['query', '20', '10.0 ms']);
  await visit.follow('Average');
  assert.match(await visit.text('.facts'), /Average of 2 runs Wall time 10.0 ms/);
  assert.deepEqual((await visit.rows('#functions'))[0].slice(0, 3), ['query', '10', '5.00 ms']);
});

pageTest('a long table shows 100 rows, and the rest on request', async (visit) => {
  await visit.show(traceOf(Array.from({ length: 149 }, (_, i) => `f${i}`)), '#view=functions');
  assert.equal((await visit.rows('#functions')).length, 100);
  await visit.page.getByText('Show more (50 left)').click();
  assert.equal(new Set(names(await visit.rows('#functions'))).size, 150);
  assert.equal(await visit.page.isVisible('.show-more'), false);
});

pageTest('the back button returns to the same place in a table', async (visit) => {
  await visit.show(traceOf(Array.from({ length: 149 }, (_, i) => `f${i}`)), '#view=functions');
  await visit.page.click('.show-more');
  const link = visit.page.getByRole('link', { name: 'f140', exact: true });
  await link.scrollIntoViewIfNeeded();
  const place = await link.boundingBox();
  await visit.follow('f140');
  assert.equal(await visit.page.evaluate(() => scrollY), 0);
  await visit.back();
  assert.deepEqual(await link.boundingBox(), place);
  assert.equal(await visit.text(':focus'), 'f140');
});

pageTest('callers and callees are listed and drawn', async (visit) => {
  await visit.show(TRACE, '#view=functions');
  await visit.follow('query');
  assert.deepEqual(await visit.rows('#callers'), [
    ['App\\Shop\\Cart::load', '8', '4.00 ms', '80.0%'],
    ['flush', '2', '1.00 ms', '20.0%'],
  ]);
  assert.equal(await visit.text('.fan.callers'),
    'Cart::load 4.00 ms · 80.0% flush 1.00 ms · 20.0%');
  const [thick, thin] = await visit.page.$$eval('.fan.callers path', (paths) => paths.map((path) =>
    Array.from({ length: 400 }, (_, y) => new DOMPoint(0.1, y))
      .filter((point) => path.isPointInFill(point)).length));
  assert.equal(Math.round(thick / thin), 4);

  await visit.follow('flush');
  assert.deepEqual(await visit.rows('#callees'), [['query', '2', '1.00 ms', '33.3%']]);
});

pageTest("a recursive stack counts once in a function's callers and callees", async (visit) => {
  await visit.show(SAMPLES, '#view=function&function=parse');
  assert.deepEqual(await visit.rows('#callers'),
    [['main', '60', '100.0%'], ['parse', '15', '25.0%']]);
  assert.deepEqual(await visit.rows('#callees'),
    [['read', '40', '66.7%'], ['parse', '15', '25.0%']]);
});

pageTest('chains come most frequent first, and lead to the flame graph', async (visit) => {
  await visit.show(SAMPLES, '#view=chains');
  assert.match(await visit.text('.caption'), /^7 unique chains/);
  assert.match(await visit.text('.chain'), /^30\s?30.0% .* read parse main$/);
  assert.match(await visit.text('.chains'), / parse × 3 main/);
  await visit.follow('Show in flame graph');
  assert.match(await visit.text('.inspector'), /^read Total 30 /);
});

pageTest('files and lines are shown, and threads can be picked', async (visit) => {
  await visit.show(STACK_LOG, '#view=functions');
  assert.match(await visit.text('#functions tbody tr'), /^take_job src\/jobs.c:212 2/);
  const menu = visit.page.getByLabel('thread', { exact: true });
  await visit.navigate(() => menu.selectOption({ label: 'server (33.3%)' }));
  assert.deepEqual(names(await visit.rows('#functions')), ['poll_clients', 'main']);
  await visit.follow('Flame graph');
  assert.equal(await visit.frameAt(2, 0.9),
    'poll_clients Total 1 (100.0%) Self 1 (100.0%) src/net.c:40');
  await visit.navigate(() => menu.selectOption({ label: 'Any thread' }));
  await visit.search('jobs.c');
  assert.match(await visit.text('[role=status]'), /^2 functions .* 2 \(66.7%\)/);
});

pageTest('a request path can be picked, linked to, and left by the back button', async (visit) => {
  const selfValues = async () => (await visit.rows('#functions')).map((row) => row.slice(0, 3));
  await visit.show(REQUESTS, '#view=functions');
  const menu = visit.page.getByLabel('path', { exact: true });
  await visit.navigate(() => menu.selectOption({ label: '/a b&c=d#e (40.0%)' }));
  await visit.page.reload();
  assert.deepEqual(await selfValues(), [['query', '4', '100.0%']]);
  await visit.back();
  assert.deepEqual(await selfValues(), [['query', '9', '90.0%'], ['render', '1', '10.0%']]);
});
