import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageTest } from './harness.js';
import { SAMPLES } from './profiles.js';

/** Ten stacks of a WordPress site, seven of them in or below the plugin "shop". */
const SITE = readFileSync(new URL('../data/reports/site.json', import.meta.url));
const SHOP = `<?php${'\n'.repeat(5)}$sum += wp_kses('</script>');\nreturn $sum + wp_kses();\n}\n`;

pageTest('the Lines view ranks lines, and gives a builtin no line', async (visit) => {
  await visit.show(SITE);
  await visit.follow('Lines');
  assert.equal(await visit.text('#lines tbody tr'), 'preg_replace line unknown 440.0% 440.0%');
  await visit.search('cart_total');
  assert.deepEqual(await visit.rows('#lines'), [
    ['cart_total', '2', '20.0%', '3', '30.0%'],
    ['cart_total', '0', '0.0%', '4', '40.0%'],
  ]);
});

pageTest('a page holds source only on request', async (visit) => {
  visit.write({ 'code/shop.php': SHOP });
  await visit.show(SITE, '#view=source&function=cart_total');
  assert.match(await visit.text('main'), /holds no source code.*shop\.php:6.*shop\.php:7/);
  assert.doesNotMatch(readFileSync(join(visit.folder, 'page.html'), 'utf8'), /return \$sum/);

  visit.xhstack('report', 'profile', '--with-source', '--source-dir', 'code', '-o', 'page.html');
  await visit.open('page.html', '#view=lines&search=cart');
  await visit.follow('cart_total');
  assert.deepEqual(await visit.rows('#source'), [
    ['', '4', '40.0%', '6', "$sum += wp_kses('</script>');"],
    ['2', '20.0%', '3', '30.0%', '7', 'return $sum + wp_kses();'],
    ['', '', '8', '}'],
  ]);
});

pageTest('the Packages view has the same numbers as `xhstack report --by`', async (visit) => {
  await visit.show(SITE);
  for (const [by, charge] of [
    ['package', 'helpers'], ['package', 'builtins'], ['package', 'none'], ['file', 'helpers'],
  ]) {
    await visit.open('page.html', `#view=packages&by=${by}&charge=${charge}`);
    const { functions } = JSON.parse(
      visit.xhstack('report', 'profile', '--by', by, '--charge', charge, '--format', 'json'));
    assert.deepEqual(
      (await visit.rows('#owners')).map(([name, self, , all]) => [name, +self, +all]).sort(),
      functions.map(({ name, samples }) => [name, samples.self, samples.inclusive]).sort());
  }
});

pageTest('the page keeps namesakes apart, and gives the lines of their calls', async (visit) => {
  await visit.show(SITE, '#view=functions&search=closure');
  assert.deepEqual((await visit.rows('#functions')).map((row) => [row[0], row[3]]).sort(),
    [['{closure} (shop.php)', '7'], ['{closure} (tracker.php)', '2']]);
  await visit.open('page.html', '#view=function&function={closure}');
  assert.equal(await visit.text('h2'), '{closure} (shop.php)');
  await visit.open('page.html', '#view=function&function=wp_kses');
  assert.deepEqual((await visit.rows('#callers'))[0].slice(0, 3), ['cart_total', '6, 7', '5']);
});

pageTest('the page’s chains can be told apart by line', async (visit) => {
  await visit.show(SITE, '#view=chains');
  await visit.follow('By line');
  assert.match(await visit.text('.chain'), /preg_replace ?line unknown.*kses\.php:9.*shop\.php:6/);
});

pageTest('a recording’s page gives times, and can leave out idle threads', async (visit) => {
  visit.xhstack('record', '--children', '-r', '100', '-o', 'page.html', '--', 'sh', '-c',
    'sleep 0.5 & while [ $((i += 1)) -lt 300000 ]; do :; done; wait');
  await visit.open('page.html', '#view=functions&search=nanosleep');
  assert.match(await visit.text('.facts'), /Running [\d.]+ m?s .*Waiting .*Idle [\d.]+ m?s/);
  const [[, samples, , time]] = await visit.rows('#functions');
  assert.equal(parseFloat(time), samples < 100 ? samples * 10 : samples / 100);
  await visit.follow('Without');
  assert.equal(await visit.text('main'), 'No function matches.');
});

pageTest('a page offers no view that its profile has no data for', async (visit) => {
  await visit.show(SAMPLES, '#view=lines');
  assert.equal(await visit.text('#tabs'), 'Flame graph Bottom-up Functions Callers Chains');
});
