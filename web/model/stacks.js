/** A call tree, ready to be walked. Nothing recurses, as stacks may be very deep. */

/** @import { TreeData } from './data.js' */

/** No node, or no function. */
export const NONE = -1;

/** @param {number[]} steps each the difference from the number before it */
function runningSums(steps) {
  let sum = 0;
  return Int32Array.from(steps, (step) => (sum += step));
}

export class Stacks {
  /** @param {TreeData} data */
  constructor(data) {
    this.size = data.functions.length;
    this.functions = data.functions;
    /** Parents come before their children. */
    this.parents = runningSums(data.parentSteps);
    this.sampleNodes = runningSums(data.sampleNodeSteps);

    this.firstRoot = NONE;
    this.firstChild = new Int32Array(this.size).fill(NONE);
    this.nextSibling = new Int32Array(this.size);
    for (let node = this.size - 1; node >= 0; node--) {
      const parent = this.parents[node];
      this.nextSibling[node] = this.#first(parent);
      if (parent === NONE) this.firstRoot = node;
      else this.firstChild[parent] = node;
    }
  }

  /** @param {number} parent */
  #first(parent) {
    return parent === NONE ? this.firstRoot : this.firstChild[parent];
  }

  /** @param {number} parent NONE for the roots */
  children(parent) {
    const nodes = [];
    for (let node = this.#first(parent); node !== NONE; node = this.nextSibling[node]) {
      nodes.push(node);
    }
    return nodes;
  }

  /**
   * The nodes of a chain, leaf first.
   * @param {number} leaf
   */
  chain(leaf) {
    const nodes = [];
    for (let node = leaf; node !== NONE; node = this.parents[node]) nodes.push(node);
    return nodes;
  }

  /**
   * Adds to each node's value those of all the nodes that it calls.
   * @param {Float64Array} own
   */
  inclusive(own) {
    const sums = own.slice();
    for (let node = this.size - 1; node >= 0; node--) {
      if (this.parents[node] !== NONE) sums[this.parents[node]] += sums[node];
    }
    return sums;
  }

  /**
   * Marks the nodes whose chain has a function that passes the test.
   * @param {(fn: number) => boolean} test
   */
  through(test) {
    const marks = new Uint8Array(this.size);
    for (let node = 0; node < this.size; node++) {
      const parent = this.parents[node];
      marks[node] = Number((parent !== NONE && marks[parent]) || test(this.functions[node]));
    }
    return marks;
  }

  /**
   * Visits every node, and tells `visit` whether any of the node's ancestors has the same key.
   * @param {(node: number) => number} keyOf
   * @param {(node: number, key: number, repeated: boolean) => void} visit
   */
  walk(keyOf, visit) {
    /** @type {Map<number, number>} how often each key is on the current chain */
    const counts = new Map();
    let node = this.firstRoot;
    while (node !== NONE) {
      const key = keyOf(node);
      const count = counts.get(key) ?? 0;
      visit(node, key, count > 0);
      counts.set(key, count + 1);
      let next = this.firstChild[node];
      for (; next === NONE && node !== NONE; node = this.parents[node]) {
        counts.set(keyOf(node), (counts.get(keyOf(node)) ?? 1) - 1);
        next = this.nextSibling[node];
      }
      node = next;
    }
  }
}
