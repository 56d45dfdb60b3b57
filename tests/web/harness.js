/** What the tests share: one browser, files made by the real command, and ways to read a page. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchChromium, launchFirefox } from './browsers.js';

export const IN_FIREFOX = process.env.TEST_BROWSER === 'firefox';

const browser = await (IN_FIREFOX ? launchFirefox() : launchChromium());
const results = [];

/** One test's folder and browser window. */
class Visit {
  folder = resolve(mkdtempSync('test-'));
  complaints = [];

  constructor(page) {
    this.page = page;
    page.on('pageerror', (error) => this.complaints.push(error.stack));
    page.on('console', (message) => this.complaints.push(message.text()));
    page.on('dialog', (dialog) => dialog.dismiss(this.complaints.push('a dialog opened')));
    page.on('request', (request) => {
      const isOwnFile = request.isNavigationRequest() && request.url().startsWith('file:');
      if (!isOwnFile) this.complaints.push(`asked for ${request.url()}`);
    });
  }

  write(files) {
    for (const [name, contents] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      writeFileSync(join(this.folder, name), contents);
    }
  }

  xhstack(...args) {
    const options = { cwd: this.folder, stdio: /** @type {const} */ ('pipe') };
    return execFileSync(process.env.XHSTACK, args, options).toString();
  }

  async open(name, hash = '') {
    await this.page.goto('about:blank');
    await this.page.goto(pathToFileURL(join(this.folder, name)).href + hash);
  }

  /** Converts a profile, and opens the result. */
  async show(profile, hash = '', output = 'page.html') {
    this.write({ profile });
    this.xhstack('convert', 'profile', '-o', output);
    await this.open(output, hash);
  }

  /** Writes each side's runs, and opens their diff. */
  async showDiff(before, after, hash = '') {
    before.forEach((run, i) => this.write({ [`before/${i}`]: run }));
    after.forEach((run, i) => this.write({ [`after/${i}`]: run }));
    this.xhstack('diff', 'before', 'after', '-o', 'diff.html');
    await this.open('diff.html', hash);
  }

  /** Does something that changes the address, and waits until the page has followed. */
  async navigate(action) {
    const changed = await this.page.evaluateHandle(() => ({
      done: new Promise((done) => addEventListener('hashchange', () => setTimeout(done))),
    }));
    await action();
    await changed.evaluate(({ done }) => done);
  }

  follow(name) {
    return this.navigate(() => this.page.getByRole('link', { name, exact: true }).first().click());
  }

  back() {
    return this.navigate(() => this.page.evaluate(() => history.back()));
  }

  search(text) {
    return this.navigate(() => this.page.fill('#search', text));
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async text(selector) {
    return (await this.page.locator(selector).first().innerText()).replace(/\s+/g, ' ').trim();
  }

  /** Each row's cells. A value and its share count as two. */
  rows(table) {
    return this.page.$$eval(`${table} tbody tr`, (rows) => rows.map((row) =>
      [...row.children].flatMap((cell) => {
        const share = cell.querySelector('.share');
        const name = cell.querySelector('.name');
        return share ? [share.previousSibling, share] : [name ?? cell];
      }).map((node) => node.textContent)));
  }

  /** The place of a flame graph's row, `across` of the way from its left (0) to its right (1). */
  async spot(row, across) {
    const { x, y, width } = await this.page.locator('.flame').boundingBox();
    return { x: x + width * across, y: y + row * 21 + 10 };
  }

  async clickFrame(row, across) {
    const { x, y } = await this.spot(row, across);
    await this.navigate(() => this.page.mouse.click(x, y));
  }

  /** What the tooltip says there, or null without one. */
  async frameAt(row, across) {
    const { x, y } = await this.spot(row, across);
    await this.page.mouse.move(x, y);
    const said = (await this.page.isVisible('.tooltip')) ? await this.text('.tooltip') : null;
    await this.page.mouse.move(0, 0);
    return said;
  }

  /** The red, green, blue and alpha painted there, above the label. */
  async colourAt(row, across) {
    return this.page.$eval('canvas', (canvas, { x, y }) => {
      const { left, top } = canvas.getBoundingClientRect();
      const pen = new OffscreenCanvas(1, 1).getContext('2d');
      pen.drawImage(canvas, -Math.round(x - left), -Math.round(y - top - 9));
      return [...pen.getImageData(0, 0, 1, 1).data];
    }, await this.spot(row, across));
  }
}

/** Declares a test. It also fails if its page throws, logs anything or makes a network request. */
export function pageTest(name, body, options = {}) {
  results.push(test(name, async () => {
    const context = await browser.newContext({
      viewport: { width: 1200, height: 800 },
      offline: true,
      ...options,
    });
    context.setDefaultTimeout(60_000);
    try {
      const visit = new Visit(await context.newPage());
      await body(visit);
      assert.deepEqual(visit.complaints, []);
    } finally {
      await context.close();
    }
  }));
}

export async function finish() {
  await Promise.all(results);
  await browser.close();
}
