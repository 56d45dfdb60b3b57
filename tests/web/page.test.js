import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { IN_FIREFOX, pageTest } from './harness.js';
import { AWKWARD_NAMES, SAMPLES, TRACE, runFile, traceOf } from './profiles.js';

/** One sample type, "samples" in "count", and its strings. */
const EMPTY_PPROF = gzipSync('\x0a\x04\x08\x01\x10\x02\x32\x00\x32\x07samples\x32\x05count');

const VIEWS = ['Bottom-up', 'Functions', 'Callers', 'Chains', 'Flame graph'];

pageTest('"Estimated" is said of inferred stacks, and of nothing else', async (visit) => {
  async function viewsThatSayIt() {
    const views = [];
    for (const view of VIEWS) {
      await visit.follow(view);
      if (/Estimated/.test(await visit.text('main'))) views.push(view);
    }
    return views;
  }
  await visit.show(SAMPLES);
  assert.deepEqual(await viewsThatSayIt(), []);
  await visit.show(TRACE);
  assert.deepEqual(await viewsThatSayIt(), ['Bottom-up', 'Chains', 'Flame graph']);
  assert.match(await visit.frameAt(3, 0.1),
    /^query Total 4.00 ms .* Estimated Measured over all its calls 5.00 ms/);

  // Without the pairs that they were inferred from, even the sums are estimates.
  visit.xhstack('convert', 'profile', '-o', 'stacks.pb.gz');
  visit.xhstack('convert', 'stacks.pb.gz', '-o', 'page.html');
  await visit.open('page.html');
  assert.deepEqual(await viewsThatSayIt(), VIEWS);
});

pageTest("a function's name is never taken for markup, in any view or link", async (visit) => {
  await visit.show(traceOf([...AWKWARD_NAMES.keys()]));
  for (const view of VIEWS) {
    await visit.follow(view);
    assert.equal(await visit.page.locator('img, script').count(), 2);
  }
  for (const shown of AWKWARD_NAMES.values()) {
    await visit.follow('Functions');
    await visit.navigate(() => visit.page.getByText(shown, { exact: true }).first().click());
    await visit.page.reload();
    assert.equal(await visit.text('h2'), shown);
    assert.equal((await visit.rows('#callers'))[0][0], 'main()');
  }
});

pageTest("a file's name is never taken for markup in the heading", async (visit) => {
  const name = '<img src=x onerror=alert(1)>.folded';
  visit.write({ [name]: SAMPLES });
  visit.xhstack('convert', name, '-o', 'page.html');
  await visit.open('page.html');
  assert.equal(await visit.text('h1'), name);
});

pageTest("the page shows a profile's facts and notes", async (visit) => {
  const meta = { url: '/checkout', SERVER: { REQUEST_METHOD: 'POST' } };
  const line = (values) => JSON.stringify({ profile: { 'main()': values }, meta });
  await visit.show(`${line({ ct: 1, wt: 5, cpu: 4 })}\n${line({ ct: 1, wt: 5 })}\n`);
  assert.match(await visit.text('.facts'), /Path \/checkout/);
  assert.match(await visit.text('.notes'), /cpu/);
});

pageTest("a heap's page speaks of holders, not of functions and calls", async (visit) => {
  const report = `"${process.env.XHSTACK}" heap $PPID -o page.html`;
  execFileSync('php', ['-n', '-r', '$rows = [str_repeat("x", 1 << 20)]; exec($argv[1]);', report],
    { cwd: visit.folder });
  await visit.open('page.html');
  for (const view of ['Holders', 'Held by', 'Flame graph']) {
    await visit.follow(view);
    assert.doesNotMatch(await visit.text('body'), /\b(function|call|self)/i);
  }
  await visit.follow('Holders');
  assert.equal((await visit.rows('#functions'))[0][0], '$rows[0]');
});

pageTest('a profile with nothing in it says so', async (visit) => {
  await visit.show(EMPTY_PPROF);
  assert.match(await visit.text('main'), /empty/);
  await visit.show(runFile({ 'main()': { ct: 1, wt: 0 } }));
  assert.match(await visit.text('main'), /every value here is zero/);
  for (const view of VIEWS) {
    await visit.follow(view);
    assert.doesNotMatch(await visit.text('body'), /NaN|undefined|Infinity/);
  }
});

pageTest('an address with invalid settings shows the whole flame graph', async (visit) => {
  await visit.show(SAMPLES);
  for (const hash of ['#view=x&metric=x&sort=x&zoom=x', '#zoom=99', '#view=bottom-up&zoom=-1.%']) {
    await visit.open('page.html', hash);
    assert.match(await visit.text('.inspector'), /^all Total 100 /);
  }
  await visit.open('page.html', '#view=function&function=nobody');
  assert.match(await visit.text('main'), /no such function/);
});

pageTest('a phone needs no sideways scrolling, even for very long names', async (visit) => {
  await visit.show(traceOf(['x'.repeat(5000), `${'Long\\'.repeat(300)}Name::run`]));
  for (const view of VIEWS) {
    await visit.follow(view);
    assert.ok(await visit.page.evaluate(() => document.documentElement.scrollWidth <= 360), view);
  }
  const { x, y } = await visit.spot(2, 0.2);
  // Firefox's driver cannot tap.
  const { mouse, touchscreen } = visit.page;
  await visit.navigate(() => (IN_FIREFOX ? mouse.click(x, y) : touchscreen.tap(x, y)));
  await visit.follow('Callers and callees');
  assert.equal((await visit.text('h2')).length, 5000);
}, { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

pageTest('the light and dark themes follow the system, and both are legible', async (visit) => {
  const contrastFaults = () => visit.page.evaluate(() => {
    const theme = getComputedStyle(document.documentElement);
    const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
    const luminance = (name) => {
      pen.fillStyle = theme.getPropertyValue(`--${name}`);
      pen.fillRect(0, 0, 1, 1);
      const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data]
        .map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const fills = [...document.styleSheets[0].cssRules[0]
      .cssText.matchAll(/--((?:frame|more|less)-(?!text)\w+)/g)].map((match) => match[1]);
    if (fills.length === 0) throw new Error('found no frame colours in the style sheet');
    return [
      ...fills.map((fill) => ['frame-text', fill]),
      ...['text', 'muted', 'accent', 'more', 'less'].map((ink) => [ink, 'panel']),
      ['text', 'bar'],
      ['caveat-text', 'caveat'],
    ].filter((pair) => {
      const [darker, lighter] = pair.map(luminance).sort((a, b) => a - b);
      return lighter / darker < 4.5;
    });
  });
  await visit.show(SAMPLES);
  assert.deepEqual(await contrastFaults(), []);
  assert.ok((await visit.colourAt(0, 0.5))[0] > 200);
  if (IN_FIREFOX) return; // Its driver cannot change the system's theme.
  await visit.page.emulateMedia({ colorScheme: 'dark' });
  assert.deepEqual(await contrastFaults(), []);
  await visit.page.evaluate(() => new Promise(requestAnimationFrame));
  assert.ok((await visit.colourAt(0, 0.5))[0] < 80);
}, { colorScheme: 'light' });
