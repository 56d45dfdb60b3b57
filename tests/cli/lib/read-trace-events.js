// Usage: node read-trace-events.js FILE
// Prints each call that Chromium's developer tools find in a Trace Event file, with its start and
// length in milliseconds.
import { readFileSync } from 'node:fs';
import { launchChromium } from '../../web/browsers.js';

const { traceEvents } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const browser = await launchChromium();
try {
  const page = await browser.newPage();
  await page.goto('devtools://devtools/bundled/inspector.html');
  const calls = await page.evaluate(async ([events, engine]) => {
    const model = (await import(engine)).TraceModel.Model.createWithAllHandlers();
    await model.parse(events);
    const trace = model.parsedTrace();
    return [...(trace.data ?? trace).Renderer.processes.values()]
      .flatMap(({ threads }) => [...threads.values()])
      .flatMap(({ entries }) => entries)
      .map(({ name, ts, dur }) => `${name} ${ts / 1000} ${dur / 1000}`);
  }, [traceEvents, './models/trace/trace.js']);
  console.log(calls.join('\n'));
} finally {
  await browser.close();
}
