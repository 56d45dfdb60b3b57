import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { REQUESTS, SAMPLES, STACK_LOG, THREAD_STATES, runFile } from './profiles.js';

const options = (visit, key) => visit.page.$$eval(`select[aria-label=${key}] option`,
  (all) => all.map((option) => option.textContent));

const pick = (visit, key, label) =>
  visit.navigate(() => visit.page.selectOption(`select[aria-label=${key}]`, { label }));

function saveTraces(visit, runs) {
  runs.forEach(([path, work, wt], i) => visit.write({
    [`runs/${i}.xhprof`]: runFile({ 'main()': { ct: 1, wt }, [`main()==>${work}`]: { ct: 2, wt } }),
    [`runs/${i}.xhprof.meta`]: JSON.stringify({ method: 'GET', path, duration_us: wt }),
  }));
}

async function showShop(visit, hash, ...filters) {
  saveTraces(visit, [
    ['/cart', 'render', 2000], ['/cart', 'render', 4000], ['/pay', 'charge', 3000],
    [undefined, 'mail', 1000],
  ]);
  visit.xhstack('convert', 'runs', '-o', 'page.html', ...filters);
  await visit.open('page.html', hash);
}

pageTest('the header’s totals follow the chosen path or thread', async (visit) => {
  await visit.show(REQUESTS);
  assert.match(await visit.text('.facts'), /^Samples 10\b/);
  await pick(visit, 'path', '/cart (60.0%)');
  assert.match(await visit.text('.facts'), /^Samples 6\b/);
  await visit.show(STACK_LOG, '#label.thread=worker');
  assert.match(await visit.text('.facts'), /^Samples 2\b/);
});

pageTest('the header’s shares of running and waiting follow the chosen thread', async (visit) => {
  await visit.show(THREAD_STATES);
  assert.match(await visit.text('.facts'), /Running 30.0% Waiting 70.0%/);
  await pick(visit, 'thread', 'worker (40.0%)');
  assert.match(await visit.text('.facts'), /Running 75.0% Waiting 25.0%/);
});

pageTest('a page of traces has a menu of paths, which every view follows', async (visit) => {
  await showShop(visit, '#view=functions');
  assert.deepEqual(await options(visit, 'path'),
    ['Any path', '/cart (60.0%)', '/pay (30.0%)', 'No path (10.0%)']);
  await pick(visit, 'path', '/cart (60.0%)');
  assert.match(await visit.text('.facts'),
    /^Sum of 2 runs Wall time 6.00 ms Calls 6 Duration 6.00 ms/);
  assert.deepEqual((await visit.rows('#functions')).map((row) => row.slice(0, 3)),
    [['render', '4', '6.00 ms'], ['main()', '2', '0']]);
  await visit.follow('Runs');
  assert.equal((await visit.rows('#runs')).length, 2);
  await visit.follow('Flame graph');
  await pick(visit, 'path', 'No path (10.0%)');
  assert.match(await visit.frameAt(2, 0.5), /^mail Total 1.00 ms \(100.0%\)/);
});

pageTest('runs that share one file get a menu of paths too', async (visit) => {
  const line = (url, wt) => JSON.stringify({ profile: { 'main()': { ct: 1, wt } }, meta: { url } });
  await visit.show(`${line('/a', 500)}\n${line('/b', 250)}\n${line('/a', 250)}\n`);
  assert.deepEqual(await options(visit, 'path'), ['Any path', '/a (75.0%)', '/b (25.0%)']);
});

pageTest('the paths that a page has no room for are one entry of the menu', async (visit) => {
  saveTraces(visit, Array.from({ length: 100 }, (_, i) => [`/${i}`, 'work', i < 50 ? 300 : 100]));
  visit.xhstack('convert', 'runs', '-o', 'page.html');
  await visit.open('page.html', '#label.path=/70');
  assert.equal((await options(visit, 'path')).at(-1), 'Others (25.0%)');
  assert.match(await visit.text('main'), /no profile of that path alone.*--label path=\/70/);
});

pageTest('a menu’s shares are of what the other filters leave', async (visit) => {
  await visit.show(STACK_LOG, '#label.tid=12');
  assert.deepEqual(await options(visit, 'thread'), ['Any thread', 'worker (100.0%)']);
});

pageTest('the duration is an average beside averages, of the chosen path’s runs', async (visit) => {
  await showShop(visit, '#runs=average');
  assert.match(await visit.text('.facts'),
    /^Average of 4 runs Wall time 2.50 ms.*Duration 2.50 ms/);
  await pick(visit, 'path', '/cart (60.0%)');
  assert.match(await visit.text('.facts'),
    /^Average of 2 runs Wall time 3.00 ms.*Duration 3.00 ms/);
});

pageTest('an unknown label in the address is shown, and can be removed', async (visit) => {
  await visit.show(REQUESTS, '#label.path=/gone');
  assert.equal(await visit.text('main'), 'Nothing in this profile has path = /gone.');
  assert.equal(await visit.page.inputValue('select'), '/gone (not found)');
  await showShop(visit, '#view=functions&label.colour=red');
  assert.equal(await visit.text('.filters'), 'Only colour = red Remove');
  assert.equal(await visit.text('main'), 'Nothing in this profile has colour = red.');
  await visit.follow('Remove');
  assert.equal((await visit.rows('#functions')).length, 4);
  await visit.showDiff([SAMPLES], [SAMPLES], '#label.path=/cart');
  assert.match(await visit.text('.filters'), /^Not applied/);
});

pageTest('the filters given at the command line are shown', async (visit) => {
  await showShop(visit, '', '--label', 'path=/c*', '--focus', 'render', '--ignore', '<b>');
  assert.equal(await visit.text('.filters'),
    'Made with --label path=/c* --focus render --ignore <b>');
  visit.xhstack('diff', 'runs', 'runs', '--label', 'path=/cart', '-o', 'diff.html');
  await visit.open('diff.html');
  assert.equal(await visit.text('.filters'), 'Made with --label path=/cart');
});
