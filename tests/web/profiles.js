/** Small profiles whose right numbers can be worked out by hand. */

/** 100 samples. `parse` is recursive, and `read` has two callers. */
export const SAMPLES = `\
main;parse;read 30
main;parse;parse;read 10
main;parse;parse;parse 5
main;parse 15
main;render;read 10
main;render;draw 25
main 5
`;

/** An xhprof run file. Its keys are taken as Latin-1, so that they can hold any byte. */
export function runFile(edges) {
  const array = (entries, item) => `a:${entries.length}:{${entries
    .map(([key, value]) => `s:${key.length}:"${key}";${item(value)}`).join('')}}`;
  const values = (metrics) => array(Object.entries(metrics), (value) => `i:${value};`);
  return Buffer.from(array(Object.entries(edges), values), 'latin1');
}

export const TRACE = runFile({
  'main()': { ct: 1, wt: 10000, mu: 1024 },
  'main()==>App\\Shop\\Cart::load': { ct: 2, wt: 6000, mu: 4096 },
  'main()==>flush': { ct: 1, wt: 3000, mu: -3072 },
  'App\\Shop\\Cart::load==>query': { ct: 8, wt: 4000, mu: 0 },
  'flush==>query': { ct: 2, wt: 1000, mu: 0 },
});

/** Three threads, as gstack prints them. */
export const STACK_LOG = `\
Thread 3 (Thread 0x7f3a1c5ff6c0 (LWP 13) "worker"):
#0  0x000055d0c1a3b2c9 in take_job () at src/jobs.c:212
#1  0x000055d0c1a3b3c9 in work () at src/jobs.c:300

Thread 2 (Thread 0x7f3a1c6ff6c0 (LWP 12) "worker"):
#0  0x000055d0c1a3b2c9 in take_job () at src/jobs.c:212
#1  0x000055d0c1a3b3c9 in work () at src/jobs.c:300

Thread 1 (Thread 0x7f3a1d0b2140 (LWP 11) "server"):
#0  0x000055d0c1a3a2c9 in poll_clients () at src/net.c:40
#1  0x000055d0c1a3a3c9 in main () at src/main.c:9
`;

/** A pprof file of one-frame samples. Its numbers and lengths must each be below 128. */
function pprofOf(samples) {
  const strings = [''];
  const index = (text) => strings.push(text) - 1;
  const bytes = (field, content) => [field << 3 | 2, content.length, ...content];
  /** A message whose fields 1, 2, … hold these numbers. */
  const numbers = (...values) => values.flatMap((value, i) => [(i + 1) << 3, value]);
  const sampleType = bytes(1, numbers(index('samples'), index('count')));
  const entries = samples.flatMap(([name, count, labels], i) => [
    ...bytes(2, [...numbers(i + 1, count),
      ...Object.entries(labels).flatMap((label) => bytes(3, numbers(...label.map(index))))]),
    ...bytes(4, [...numbers(i + 1), ...bytes(4, numbers(i + 1))]),
    ...bytes(5, numbers(i + 1, index(name))),
  ]);
  const table = strings.flatMap((text) => bytes(6, Buffer.from(text)));
  return Buffer.from([...sampleType, ...entries, ...table]);
}

/** Samples of a PHP server, with a path that an address has to escape. */
export const REQUESTS = pprofOf([
  ['query', 5, { path: '/cart' }],
  ['render', 1, { path: '/cart' }],
  ['query', 4, { path: '/a b&c=d#e' }],
]);

export const THREAD_STATES = pprofOf([
  ['poll', 6, { thread: 'server', state: 'waiting' }],
  ['work', 3, { thread: 'worker', state: 'running' }],
  ['work', 1, { thread: 'worker', state: 'waiting' }],
]);

/** Names that would break out of a careless page, and how each must be shown. */
export const AWKWARD_NAMES = new Map([
  ['</script><script>alert(1)</script>', '</script><script>alert(1)</script>'],
  ['<!--<script>', '<!--<script>'],
  ['"><img src=x onerror=alert(2)>\'', '"><img src=x onerror=alert(2)>\''],
  [']]>&amp; 100% #a=b+c', ']]>&amp; 100% #a=b+c'],
  ['bad\xff\xc3(', 'bad\\xff\\xc3('],
  ['nul\0line\nend', 'nul\\x00line\\nend'],
  ['turn\xe2\x80\xaeover', 'turn\\xe2\\x80\\xaeover'],
  ['caf\xc3\xa9', 'café'],
  ['__proto__', '__proto__'],
]);

/** A trace in which main() calls each of these once. */
export function traceOf(names) {
  return runFile(Object.fromEntries([
    ['main()', { ct: 1, wt: 100 * names.length }],
    ...names.map((name) => [`main()==>${name}`, { ct: 1, wt: 100 }]),
  ]));
}
