/** Starts the system's browsers; Playwright's own downloads are never needed. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';

/**
 * @param {string} variable of the environment, which may hold the path
 * @param {string[]} names
 */
function findProgram(variable, names) {
  const found = process.env[variable] ?? names
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, name)))
    .find((path) => existsSync(path));
  if (!found) throw new Error(`no ${names[0]} on PATH: install it, or set ${variable}`);
  return found;
}

export function launchChromium() {
  return chromium.launch({
    executablePath: findProgram('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
    args: ['--disable-gpu', '--disable-quic'],
  });
}

/** The channel drives an unpatched Firefox, through WebDriver BiDi. */
export function launchFirefox() {
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath: findProgram('FIREFOX', ['firefox-esr', 'firefox']),
  });
}
