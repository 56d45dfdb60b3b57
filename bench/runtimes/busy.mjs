// Maps, sorting, regular expressions, JSON, recursion and the clock, from the event loop.

/** @type {(n: number) => number} */
const fib = n => (n < 2 ? n : fib(n - 1) + fib(n - 2));

function work() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (let i = 0; i < 20000; i++) {
    const key = `k${i % 5000}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const keys = [...counts.keys()].sort((a, b) => (a < b ? -1 : 1)).filter(key => /k1.*/.test(key));
  JSON.parse(JSON.stringify(keys.map(key => ({ key, time: Date.now() }))));
  fib(25);
}

/** @param {number} number */
function turn(number) {
  work();
  if (number === 300) console.log('ready');
  setImmediate(turn, number + 1);
}

turn(0);
