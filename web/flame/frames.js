/** The frames of a flame graph, top-down or bottom-up. They are made only when they are needed. */
import { NONE } from '../model/stacks.js';

/** @import { Stacks } from '../model/stacks.js' */

/**
 * @typedef {object} Frame
 * @property {string | null} key identifies it in the page's address; null for the root
 * @property {number} fn NONE for the root
 * @property {Frame | null} parent
 * @property {number} value including its children's
 * @property {number} weight its width: the same sum, but with negative parts counted as positive
 * @property {number} [self] in a top-down graph
 * @property {() => Frame[]} children heaviest first
 */

/**
 * @typedef {object} Flame
 * @property {Frame} root
 * @property {(key: string) => number[]} path the functions that lead to a frame
 * @property {(test: (fn: number) => boolean) => string[]} matches the keys of the frames whose
 *   functions pass the test, heaviest first; of a recursion, only the first frame
 */

/**
 * @param {() => Frame[]} make
 * @returns {() => Frame[]}
 */
function sortedOnDemand(make) {
  /** @type {Frame[] | undefined} */
  let frames;
  return () => (frames ??= make().sort((a, b) => b.weight - a.weight || a.fn - b.fn));
}

/**
 * @param {Float64Array} own
 * @param {(root: Frame) => Frame[]} makeChildren
 */
function rootFrame(own, makeChildren) {
  /** @type {Frame} */
  const root = {
    key: null,
    fn: NONE,
    parent: null,
    value: own.reduce((sum, value) => sum + value, 0),
    weight: own.reduce((sum, value) => sum + Math.abs(value), 0),
    children: sortedOnDemand(() => makeChildren(root)),
  };
  return root;
}

/**
 * A chain's functions, leaf first.
 * @param {Stacks} stacks
 * @param {number} leaf taken from the page's address, so it may not be a valid node
 */
function functionsFrom(stacks, leaf) {
  return leaf in stacks.functions ? stacks.chain(leaf).map((node) => stacks.functions[node]) : [];
}

/**
 * Callers above their callees. A frame's key is its node.
 * @param {Stacks} stacks
 * @param {Float64Array} own each node's own value
 * @returns {Flame}
 */
export function topDown(stacks, own) {
  const values = stacks.inclusive(own);
  const weights = stacks.inclusive(own.map(Math.abs));

  /**
   * @param {Frame} parent
   * @param {number} parentNode
   */
  const callees = (parent, parentNode) =>
    stacks.children(parentNode).filter((node) => weights[node] > 0).map((node) => {
      /** @type {Frame} */
      const frame = {
        key: String(node),
        fn: stacks.functions[node],
        parent,
        value: values[node],
        weight: weights[node],
        self: own[node],
        children: sortedOnDemand(() => callees(frame, node)),
      };
      return frame;
    });

  return {
    root: rootFrame(own, (root) => callees(root, NONE)),
    path: (key) => functionsFrom(stacks, Number(key)).reverse(),
    matches: (test) => [...weights.keys()]
      .filter((node) => weights[node] > 0 && test(stacks.functions[node])
        && stacks.functions[stacks.parents[node]] !== stacks.functions[node])
      .sort((a, b) => weights[b] - weights[a])
      .map(String),
  };
}

/**
 * The functions where the value was spent, above their callers. A frame's key has two parts: the
 * leaf of any chain that passes through the frame, and the frame's depth.
 * @param {Stacks} stacks
 * @param {Float64Array} own each node's own value
 * @returns {Flame}
 */
export function bottomUp(stacks, own) {
  const leaves = Int32Array.from(own.keys()).filter((node) => own[node] !== 0);
  /**
   * For each leaf, the ancestor that the walk towards the root has reached. It moves up by one each
   * time that a frame is made for it.
   */
  const reached = Int32Array.from(own.keys());

  /**
   * @param {Frame} parent
   * @param {Int32Array} group the part of `leaves` that passes through it; gets sorted by caller
   * @param {number} depth of the frames to make
   */
  function callers(parent, group, depth) {
    /** @param {number} leaf */
    const fnAt = (leaf) => (reached[leaf] === NONE ? NONE : stacks.functions[reached[leaf]]);
    const frames = [];
    gatherEqual(group, fnAt);
    for (let start = 0, end = 0; start < group.length; start = end) {
      const fn = fnAt(group[start]);
      while (end < group.length && fnAt(group[end]) === fn) end++;
      if (fn !== NONE) frames.push(climb(parent, fn, group.subarray(start, end), depth));
    }
    return frames;
  }

  /**
   * @param {Frame} parent
   * @param {number} fn
   * @param {Int32Array} group
   * @param {number} depth
   */
  function climb(parent, fn, group, depth) {
    let value = 0;
    let weight = 0;
    for (let i = 0; i < group.length; i++) {
      const leaf = group[i];
      value += own[leaf];
      weight += Math.abs(own[leaf]);
      reached[leaf] = stacks.parents[reached[leaf]];
    }
    const children = sortedOnDemand(() => callers(frame, group, depth + 1));
    /** @type {Frame} */
    const frame = { key: `${group[0]}.${depth}`, fn, parent, value, weight, children };
    return frame;
  }

  return {
    root: rootFrame(own, (root) => callers(root, leaves, 1)),
    path(key) {
      const [leaf, depth] = key.split('.').map(Number);
      return functionsFrom(stacks, leaf).slice(0, depth);
    },
    matches: (test) => bottomUpMatches(stacks, own, test),
  };
}

/**
 * On each chain, the match that is nearest to the leaf.
 * @param {Stacks} stacks
 * @param {Float64Array} own
 * @param {(fn: number) => boolean} test
 */
function bottomUpMatches(stacks, own, test) {
  const matching = stacks.through(test);
  /** @type {Map<string, {key: string, weight: number}>} by the functions that lead to the frame */
  const frames = new Map();
  own.forEach((value, leaf) => {
    if (!value || !matching[leaf]) return;
    const functions = functionsFrom(stacks, leaf);
    const depth = functions.findIndex((fn) => test(fn)) + 1;
    const path = functions.slice(0, depth).join();
    const frame = frames.get(path) ?? { key: `${leaf}.${depth}`, weight: 0 };
    frame.weight += Math.abs(value);
    frames.set(path, frame);
  });
  return [...frames.values()].sort((a, b) => b.weight - a.weight).map(({ key }) => key);
}

/**
 * Sorts the items by key. In a deep recursion they are usually in order already, so that is checked
 * first.
 * @param {Int32Array} items
 * @param {(item: number) => number} keyOf
 */
function gatherEqual(items, keyOf) {
  for (let i = 1; i < items.length; i++) {
    if (keyOf(items[i - 1]) > keyOf(items[i])) {
      items.sort((a, b) => keyOf(a) - keyOf(b));
      return;
    }
  }
}

/**
 * The frame with this key. If a filter or the choice of metric hides that frame, its nearest
 * ancestor that is shown.
 * @param {Flame} flame
 * @param {string | null} key
 */
export function findFrame(flame, key) {
  let frame = flame.root;
  for (const fn of key ? flame.path(key) : []) {
    const child = frame.children().find((candidate) => candidate.fn === fn);
    if (!child) break;
    frame = child;
  }
  return frame;
}
