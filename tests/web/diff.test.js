import assert from 'node:assert/strict';
import { pageTest } from './harness.js';
import { runFile } from './profiles.js';

const JITTER = [0, 30, -20, 10, -30, 20];

function run(slower, faster, noisy, calls) {
  return runFile({
    'main()': { ct: 1, wt: slower + faster + noisy + 100 },
    'main()==>slower': { ct: calls, wt: slower },
    'main()==>faster': { ct: 1, wt: faster },
    'main()==>noisy': { ct: 1, wt: noisy },
  });
}

// `noisy` takes a little longer on average, but by far less than it varies.
const BEFORE = JITTER.map((jitter) => run(2000 + jitter, 9000 - jitter, 2500 + 70 * jitter, 10));
const AFTER = JITTER.map((jitter) => run(8000 + jitter, 4000 - jitter, 3000 - 70 * jitter, 40));
const ACROSS = { slower: 0.4, faster: 0.75, noisy: 0.93 };

const hue = ([red, , blue]) => (red - blue > 40 ? 'orange' : blue - red > 40 ? 'blue' : 'grey');

pageTest('a diff colours what is proven, and leaves noise grey', async (visit) => {
  await visit.showDiff(BEFORE, AFTER);
  assert.equal(hue(await visit.colourAt(2, ACROSS.slower)), 'orange');
  assert.equal(hue(await visit.colourAt(2, ACROSS.faster)), 'blue');
  assert.equal(hue(await visit.colourAt(2, ACROSS.noisy)), 'grey');
  assert.match(await visit.frameAt(2, ACROSS.slower), /Inclusive 2.00 ms → 8.00 ms ▲ \+299.8%/);
  assert.match(await visit.frameAt(2, ACROSS.noisy), /Inclusive 2.62 ms → 2.88 ms within noise/);
  assert.match(await visit.text('.totals'), /^Wall time \+9.2%, unproven 13.7 ms → 15.0 ms 95%: −/);

  await visit.follow('Before');
  assert.match(await visit.frameAt(2, 0.1), /^faster This stack, before 9.00 ms/);
});

pageTest("a diff's table leads with what is proven", async (visit) => {
  await visit.showDiff(BEFORE, AFTER, '#view=functions');
  const rows = await visit.rows('#changes');
  assert.deepEqual(rows.map((row) => [row[0], row[3], row[5], row[6]]), [
    ['slower', '+6.00 ms', '▲ +299.8%', '10 → 40'],
    ['faster', '−5.00 ms', '▼ −55.6%', '1'],
    ['noisy', '+267 µs', 'within noise', '1'],
    ['main()', '0', 'same', '1'],
  ]);
  assert.match(rows[0][4], /^\+5.9\d ms to \+6.0\d ms$/);
  assert.match(await visit.text('.caption'), /proven in 2 of 4 functions/);
});

pageTest("a diff's colours stay apart for each kind of colour blindness", async (visit) => {
  // These matrices simulate each kind at full severity, and apply to linear RGB.
  // They are from Machado, Oliveira and Fernandes (2009).
  const blindnesses = {
    protanopia: [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    deuteranopia: [[0.367, 0.861, -0.228], [0.28, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    tritanopia: [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
  };
  const seen = (colour, matrix) => matrix
    .map((row) => row.reduce((sum, weight, i) => sum + weight * (colour[i] / 255) ** 2.2, 0))
    .map((linear) => 255 * Math.max(linear, 0) ** (1 / 2.2));
  await visit.showDiff(BEFORE, AFTER);
  for (const colorScheme of ['light', 'dark']) {
    await visit.page.emulateMedia({ colorScheme });
    const swatches = await visit.page.$$eval('.legend .swatch', (all) => all.map((swatch) =>
      getComputedStyle(swatch).backgroundColor.match(/\d+/g).map(Number)));
    assert.ok(swatches.length >= 7, 'the legend has three shades each way, and a plain colour');
    const [more, less, plain] = [swatches.slice(0, 3), swatches.slice(3, 6), swatches[6]];
    const pairs = [...more, plain].flatMap((a) => less.map((b) => [a, b]))
      .concat(more.map((a) => [a, plain]));
    for (const [blindness, matrix] of Object.entries(blindnesses)) {
      for (const [a, b] of pairs) {
        const distance = Math.hypot(...seen(a, matrix).map((x, i) => x - seen(b, matrix)[i]));
        assert.ok(distance > 35, `${a} and ${b} are ${distance} apart in ${blindness}`);
      }
    }
  }
});

pageTest('a diff of single runs opens on calls, and calls times unproven', async (visit) => {
  await visit.showDiff(BEFORE.slice(0, 1), AFTER.slice(0, 1), '#view=functions');
  assert.match(await visit.text('.totals'), /^Calls .* 13 → 43 Wall time \S+ unproven/);
  assert.match(await visit.text('.notes'), /unproven/);
  assert.deepEqual((await visit.rows('#changes'))[0], ['slower', '10', '40', '+30', '▲ +300.0%']);
  await visit.navigate(() => visit.page.click('#metric-wt'));
  assert.equal((await visit.rows('#changes'))[0][4], '+300.0%, unproven');
  assert.doesNotMatch(await visit.text('#changes'), /[▲▼]/);
});

pageTest('a diff of samples compares shares, and shows what came and went', async (visit) => {
  await visit.showDiff(['main;old 50\nmain;kept 50\n'], ['main;new 100\nmain;kept 100\n'],
    '#view=functions&sort=name');
  assert.deepEqual((await visit.rows('#changes')).map((row) => row.slice(0, 3)), [
    ['kept', '50.00%', '50.00%'],
    ['main', '0.00%', '0.00%'],
    ['new', '0.00%', '50.00%'],
    ['old', '50.00%', '0.00%'],
  ]);
  await visit.follow('old');
  assert.match(await visit.text('main'), /gone.*does not appear on this side/);
});

pageTest("a diff's trail leads from main() to the cause, and opens folded calls", async (visit) => {
  const chain = ['main()', 'a', 'b', 'c', 'list', 'query'];
  const runs = (wt, ct) => JITTER.map((jitter) => runFile(Object.fromEntries(chain.map((name, i) =>
    [i ? `${chain[i - 1]}==>${name}` : name, { ct: i === 5 ? ct : 1, wt: wt + jitter - i }]))));
  await visit.showDiff(runs(1000, 1), runs(9000, 50));
  assert.match(await visit.text('.cause'), /leads to query \+8.00 ms \(proven\)/);
  await visit.follow('Follow the trail');
  const rows = await visit.rows('#trail');
  assert.deepEqual(rows.map(([name]) => name), ['main()', '… through 3 calls', 'list', 'query']);
  assert.deepEqual(rows[3], ['query', '+8.00 ms', '100.0%', 'proven', '1 → 50']);
  await visit.page.click('#trail button');
  assert.deepEqual((await visit.rows('#trail')).map(([name]) => name), chain);
});

pageTest("a diff's callers and callees show both sides, also those now gone", async (visit) => {
  const runs = (caller) => JITTER.map((jitter) => runFile({
    'main()': { ct: 1, wt: 3000 + jitter },
    [`main()==>${caller}`]: { ct: 1, wt: 2500 + jitter },
    [`${caller}==>query`]: { ct: 2, wt: caller === 'old' ? 2000 : 1000 },
  }));
  await visit.showDiff(runs('old'), runs('fresh'), '#view=function&function=query');
  assert.deepEqual((await visit.rows('#callers')).map((row) => [row[0], row[3], ...row.slice(5)]), [
    ['old', '−2.00 ms', '▼ gone', '2 → 0'],
    ['fresh', '+1.00 ms', '▲ new', '0 → 2'],
  ]);
});

pageTest('a diff of single runs says that calls differ, not that it is proven', async (visit) => {
  await visit.showDiff(BEFORE.slice(0, 1), AFTER.slice(0, 1));
  assert.match(await visit.text('.legend'), /more calls.*fewer calls.*as many/);
  await visit.follow('Functions');
  assert.equal(await visit.text('.caption'), 'The number of calls differs in 1 of 4 functions.');
});

pageTest("a diff's flame graph says when it counts a run that the header omits", async (visit) => {
  const runs = (...times) => times.map((wt) => runFile({ 'main()': { ct: 1, wt } }));
  const before = runs(1000, 1001, 1002, 1003, 1004, 90000);
  await visit.showDiff(before, runs(2000, 2001, 2002, 2003, 2004));
  assert.match(await visit.text('.caption'), /Widths count every run alike/);
});
