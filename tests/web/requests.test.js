import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pageTest } from './harness.js';

/** A run file's text, from each pair's calls and time. */
function runFile(pairs) {
  const entries = Object.entries(pairs).map(([key, [ct, wt]]) =>
    `s:${key.length}:"${key}";a:2:{s:2:"ct";i:${ct};s:2:"wt";i:${wt};}`);
  return `a:${entries.length}:{${entries.join('')}}`;
}

function saveRun(visit, name, work, duration, meta) {
  const pairs = { 'main()': [1, duration], [`main()==>${work}`]: [2, duration] };
  visit.write({
    [`runs/${name}.xhprof`]: runFile(pairs),
    [`runs/${name}.xhprof.meta`]: JSON.stringify({ method: 'GET', duration_us: duration, ...meta }),
  });
}

async function showThree(visit, hash) {
  const outcome = { status: 200, peak_memory: 2 << 20 };
  saveRun(visit, 'a', 'render', 3000, { ...outcome, path: '/cart', time: 1800000002 });
  saveRun(visit, 'b', 'charge', 90000,
    { ...outcome, path: '/pay<b>', time: 1800000001, status: 500, fatal: true });
  saveRun(visit, 'c', 'render', 7000,
    { path: '/worker', time: 1800000003, labels: { job: 'mail' } });
  visit.xhstack('convert', 'runs', '-o', 'page.html');
  await visit.open('page.html', hash);
}

pageTest('the page lists, sorts and searches a folder’s runs', async (visit) => {
  await showThree(visit);
  await visit.follow('Runs');
  assert.deepEqual(await visit.rows('#runs'), [
    ['GET /pay<b> Fatal errorb.xhprof', '2027-01-15 08:00:01', '90.0 ms', '500', '2.00 MiB'],
    ['job mail c.xhprof', '2027-01-15 08:00:03', '7.00 ms', '–', '–'],
    ['GET /cart a.xhprof', '2027-01-15 08:00:02', '3.00 ms', '200', '2.00 MiB'],
  ]);
  const durations = async () => (await visit.rows('#runs')).map((row) => row[2]);
  await visit.navigate(() => visit.page.click('#runs-by-time'));
  assert.deepEqual(await durations(), ['7.00 ms', '3.00 ms', '90.0 ms']);
  await visit.search('cart');
  assert.deepEqual(await durations(), ['3.00 ms']);
  await visit.search('status=5');
  assert.deepEqual(await durations(), ['90.0 ms']);
});

pageTest('an opened run is shown alone, until the reader goes back', async (visit) => {
  await showThree(visit, '#view=runs');
  await visit.follow('GET /cart');
  assert.match(await visit.text('.facts'), /^Wall time 3.00 ms.*Peak memory 2.00 MiB/);
  await visit.follow('Functions');
  const functions = async () => (await visit.rows('#functions')).map((row) => row.slice(0, 3));
  assert.deepEqual(await functions(), [['render', '2', '3.00 ms'], ['main()', '1', '0']]);
  await visit.follow('Show all runs together');
  assert.deepEqual((await functions())[1], ['render', '4', '10.0 ms']);
});

pageTest('a page of very many runs stays small, and says what it left out', async (visit) => {
  for (let i = 1; i <= 700; i++) {
    saveRun(visit, i, 'render', i, { path: `/${i}/${'x'.repeat(2000)}` });
  }
  visit.xhstack('convert', 'runs', '-o', 'page.html');
  assert.ok(statSync(join(visit.folder, 'page.html')).size < 2e6);
  await visit.open('page.html', '#view=runs');
  assert.match(await visit.text('.caption'),
    /slowest \d+ of 700 fit.* 200 of the slowest can be opened/);
  assert.equal((await visit.rows('#runs'))[0][2], '700 µs');
});

pageTest('the page of a sampled run shows samples, and no calls', async (visit) => {
  for (const suffix of ['', '.meta']) {
    const stored = new URL(`../data/release-1/2.shop-sampled.xhprof${suffix}`, import.meta.url);
    visit.write({ [`run.xhprof${suffix}`]: readFileSync(stored) });
  }
  visit.xhstack('convert', 'run.xhprof', '-o', 'page.html');
  await visit.open('page.html', '#view=functions');
  assert.match(await visit.text('.facts'), /Samples 16 .*Sampled every 5.00 ms/);
  assert.doesNotMatch(await visit.text('body'), /Calls|Per call/);
});

pageTest('a page without runs or queries has no tabs for them', async (visit) => {
  await visit.show('main;do_action#init 3\n', '#view=runs');
  assert.doesNotMatch(await visit.text('#tabs'), /Runs|Queries/);
  assert.ok(await visit.page.isVisible('.flame'));
});

const issuersShown = (visit) => visit.page.$$eval('.issuers li', (items) =>
  items.map((item) => item.textContent));

pageTest('the queries view shows and searches where each query came from', async (visit) => {
  await visit.show([
    'main;orders;Db::run;Db::send;PDO::query#SELECT ? 7',
    'main;user;Db::run;Db::send;PDO::query#SELECT ? 2',
    'main;feed;curl_exec#https://example.com/ 1',
  ].join('\n').concat('\n'));
  await visit.follow('Queries');
  assert.deepEqual(await issuersShown(visit),
    ['7 by Db::send, from orders', '2 by Db::send, from user', '1 by feed, from main']);
  await visit.search('feed');
  assert.match(await visit.text('#queries tbody'), /^https:\/\/example.com\/ curl_exec 1 by feed/);
});

pageTest('the queries view of a trace doesn’t guess an origin from pairs', async (visit) => {
  await visit.show(runFile({
    'main()': [1, 900],
    'main()==>orders': [1, 600],
    'main()==>user': [1, 300],
    'orders==>Db::send': [7, 600],
    'user==>Db::send': [1, 200],
    'user==>PDO::exec#COMMIT': [1, 100],
    'Db::send==>PDO::query#SELECT ?': [8, 800],
  }), '#view=queries');
  assert.deepEqual(await issuersShown(visit),
    ['8 calls, 800 µs by Db::send', '1 call, 100 µs by user, from main()']);
  assert.match(await visit.text('.caption'), /pairs can’t tell/);
});
