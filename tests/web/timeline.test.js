import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageTest } from './harness.js';

const MS = 1e6;

function varint(number) {
  const bytes = [];
  for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128);
  return [...bytes, number];
}

/** The extension's file for one second: load for 200 ms, two naps of 100 ms, and then save. */
function callsFile(pid) {
  const text = (string) => [string.length, ...Buffer.from(string)];
  const list = (rows) => [rows.length, ...rows.flat()];
  const call = (path, start, end, memory) =>
    [path, end * MS, (end - start) * MS, memory << 20, memory << 20];
  return Buffer.from([...Buffer.from('xhprof calls 1\n'), ...[
    0, 1e18, 1000 * MS, pid, 1000, 0,
    ...list(['main()', 'load', 'nap', 'save'].map((name) => [...text(name), 0, 0])),
    ...list([[0, 0, 1, 1000 * MS], [1, 1, 1, 200 * MS], [1, 2, 2, 200 * MS], [1, 3, 1, 600 * MS]]),
    ...list([call(2, 0, 200, 8), call(3, 200, 300, 8), call(3, 300, 400, 9), call(4, 400, 1000, 1),
      call(1, 0, 1000, 1)]),
  ].flatMap(varint)]);
}

async function showProcesses(visit, count, hash) {
  visit.write({ 'runs/.keep': '' });
  for (let pid = 1; pid <= count; pid++) {
    writeFileSync(join(visit.folder, 'runs', `${String(pid).padStart(4, '0')}.calls`),
      callsFile(pid));
  }
  visit.xhstack('convert', 'runs', '-o', 'page.html');
  await visit.open('page.html', hash);
}

async function drag(visit, selector, from, to) {
  const { x, y, width } = await visit.page.locator(selector).boundingBox();
  await visit.page.mouse.move(x + width * from, y + 20);
  await visit.page.mouse.down();
  await visit.page.mouse.move(x + width * to, y + 20, { steps: 3 });
  await visit.navigate(() => visit.page.mouse.up());
}

function stretchInAddress(visit) {
  const settings = new URLSearchParams(new URL(visit.page.url()).hash.slice(1));
  return ['since', 'until'].map((name) =>
    settings.get(name) && Number(Number(settings.get(name)).toFixed(2)));
}

pageTest('the header and the other views follow the stretch in the address', async (visit) => {
  await showProcesses(visit, 1, '#view=functions&since=0.1&until=0.35');
  const rows = Object.fromEntries((await visit.rows('table')).map(([name, ...cells]) =>
    [name, cells]));
  assert.deepEqual(Object.keys(rows).sort(), ['load', 'main()', 'nap']);
  assert.ok(rows.load.includes('100 ms') && rows.nap.includes('150 ms'));
  assert.match(await visit.text('.facts'), /Wall time 250 ms Calls – Duration 250 ms/);
  await visit.follow('Show all');
  assert.match(await visit.text('.facts'), /Wall time 1.00 s Calls 5 /);
});

pageTest('the shares in a label’s menu are those of the stretch', async (visit) => {
  const log = ['early', 'early', 'early', 'late'].map((thread, i) =>
    `${thread} ${thread.length} 1.${i}: 100000000 cpu-clock:\n  4e15 work (/bin/app)\n\n`);
  await visit.show(log.join(''), '#since=0.2');
  assert.equal(await visit.text('select[aria-label=thread] option:last-child'), 'late (50.0%)');
});

pageTest('dragging picks a stretch, and dragging over the tracks narrows it', async (visit) => {
  await showProcesses(visit, 1, '#view=timeline');
  await drag(visit, '#overview', 0.6, 0.2);
  assert.deepEqual(stretchInAddress(visit), [0.2, 0.6]);
  await drag(visit, '#tracks', 0.25, 0.5);
  assert.deepEqual(stretchInAddress(visit), [0.3, 0.4]);
  await visit.navigate(() => visit.page.goBack());
  assert.match(await visit.text('#stretch'), /^0.200 s – 0.600 s/);
});

pageTest('keys zoom, move and reset the stretch', async (visit) => {
  await showProcesses(visit, 1);
  await visit.page.focus('#overview');
  for (const [key, stretch] of [['+', [0.25, 0.75]], ['[', [0.3, 0.75]], ['Escape', [null, null]],
    ['+', [0.25, 0.75]], ['ArrowRight', [0.38, 0.88]], ['ArrowRight', [0.5, 1]]]) {
    await visit.navigate(() => visit.press(key));
    assert.deepEqual(stretchInAddress(visit), stretch, String(key));
  }
});

pageTest('the flame chart shows each call in order, with memory', async (visit) => {
  await showProcesses(visit, 1, '#view=timeline');
  assert.equal(await visit.text('#memory'), 'Memory in use, up to 9.00 MiB');
  await visit.page.focus('#chart');
  const seen = [];
  for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight', 'ArrowRight']) {
    await visit.press(key);
    seen.push((await visit.text('.about')).replace(/ \d.* s /, ' '));
  }
  assert.deepEqual(seen, ['load (200 ms)', 'nap (100 ms)', 'nap (100 ms)', 'save (600 ms)']);
  await visit.navigate(() => visit.press('Enter'));
  assert.deepEqual(stretchInAddress(visit), [0.4, 1]);
});

pageTest('the keyboard reaches the last of 2,000 tracks', async (visit) => {
  await showProcesses(visit, 2000, '#view=timeline');
  await visit.page.focus('#tracks');
  await visit.navigate(() => visit.press('End'));
  assert.equal(await visit.text('#opened'), 'Flame chart of php 2000 (2,000 of 2,000 threads)');
  assert.ok(await visit.page.$eval('#tracks', (canvas) => canvas.clientHeight < innerHeight));
});

pageTest('a stretch that makes no sense shows the whole profile', async (visit) => {
  for (const hash of ['#since=x&until=-', '#since=5&until=9', '#view=timeline&track=9']) {
    await showProcesses(visit, 1, hash);
    assert.match(await visit.text('#stretch'), /^All 1.00 s/);
  }
});

pageTest('a profile without times has no timeline', async (visit) => {
  await visit.show('main;work 3\n', '#view=timeline&since=1');
  assert.equal(await visit.page.isVisible('#when'), false);
  assert.doesNotMatch(await visit.text('#tabs'), /Timeline/);
});
