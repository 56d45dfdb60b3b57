/**
 * One metric of one profile, added up. For a graph, the sums are in the page's data. For a tree
 * they depend on the labels that the reader picks, so they are computed here, by the rules in
 * src/profile/summary.h.
 */
import { CALLS, IDLE_LABEL, RUNNING, WAITING } from './data.js';
import { passesFilters } from './labels.js';
import { NONE, Stacks } from './stacks.js';

/** @import { GraphData, ProfileData } from './data.js' */

/** @typedef {{fn: number, self: number, inclusive: number, calls: number}} FunctionSums */
/** @typedef {{fn: number, value: number, calls: number}} Neighbour */
/** @typedef {'callers' | 'callees'} Direction */

export class Measure {
  /** @type {Map<number, FunctionSums> | undefined} */
  #functions;
  /** @type {Measure | undefined} */
  #byLine;
  /** @type {Float64Array | undefined} */
  #sampled;
  #filters;
  #metric;
  #divisor;
  #labelSetsKept;

  /**
   * @param {ProfileData} profile
   * @param {number} metric
   * @param {[string, string][]} filters the labels that a sample must have, or lack if empty
   * @param {boolean} averaged whether values are averaged over the runs, rather than summed
   */
  constructor(profile, metric, filters, averaged) {
    this.profile = profile;
    this.stacks = new Stacks(profile.tree);
    this.#filters = filters;
    this.#metric = metric;
    this.#divisor = averaged ? profile.runs : 1;
    this.#labelSetsKept = profile.tree.labelSets.map((labels) =>
      passesFilters(filters, labels, profile.facts));
    /** Each node's own value. */
    this.own = this.#byNode(metric);
    this.total = this.own.reduce((sum, value) => sum + value, 0);
  }

  /**
   * @param {number[] | undefined} column undefined if calls weren't counted
   * @param {number} row
   */
  #cell(column, row) {
    return (column?.[row] ?? 0) / this.#divisor;
  }

  /** @param {(node: number, sample: number) => void} visit */
  #eachSample(visit) {
    const { sampleLabelSets } = this.profile.tree;
    this.stacks.sampleNodes.forEach((node, sample) => {
      if (this.#labelSetsKept[sampleLabelSets[sample] ?? 0]) visit(node, sample);
    });
  }

  /** @param {number} metric */
  #byNode(metric) {
    const own = new Float64Array(this.stacks.size);
    const column = this.profile.tree.values[metric];
    this.#eachSample((node, sample) => (own[node] += this.#cell(column, sample)));
    return own;
  }

  /** Whether no sample passes the filters. */
  get isEmpty() {
    return !this.sampled.some(Boolean);
  }

  /**
   * The total of any metric, under the same filters.
   * @param {number} metric
   * @param {(sample: number) => boolean} counts which of a tree's samples to add up
   */
  totalOf(metric, counts = () => true) {
    const { graph, tree } = this.profile;
    let sum = 0;
    if (graph && this.#labelSetsKept[0]) graph.self[metric].forEach((value) => (sum += value));
    else this.#eachSample((_, sample) => (sum += counts(sample) ? tree.values[metric][sample] : 0));
    return sum / this.#divisor;
  }

  /**
   * How much of a metric was seen in each state. What was idle is part of what was waiting.
   * @param {number} metric
   */
  activity(metric) {
    const { sampleStates, sampleLabelSets, labelSets } = this.profile.tree;
    if (!sampleStates.length) return { running: 0, waiting: 0, idle: 0 };
    return {
      running: this.totalOf(metric, (sample) => sampleStates[sample] === RUNNING),
      waiting: this.totalOf(metric, (sample) => sampleStates[sample] === WAITING),
      idle: this.totalOf(metric, (sample) => IDLE_LABEL in labelSets[sampleLabelSets[sample] ?? 0]),
    };
  }

  /** For each node, how many of the samples that pass the filters go through it. */
  get sampled() {
    if (this.#sampled) return this.#sampled;
    const samples = new Float64Array(this.stacks.size);
    this.#eachSample((node) => samples[node]++);
    return (this.#sampled = this.stacks.inclusive(samples));
  }

  /**
   * The same measure, with lines in place of functions; undefined if no line is known.
   * @returns {Measure | undefined}
   */
  get byLine() {
    const { lineTree } = this.profile;
    return lineTree && (this.#byLine ??= new Measure(
      { ...this.profile, tree: lineTree }, this.#metric, this.#filters, this.#divisor > 1));
  }

  #nodeSums() {
    return {
      sampled: this.sampled,
      inclusive: this.stacks.inclusive(this.own),
      calls: this.#byNode(CALLS),
    };
  }

  get functions() {
    const { graph } = this.profile;
    this.#functions ??= graph
      ? this.#graphFunctions(graph)
      : this.sumsBy((node) => this.stacks.functions[node]);
    return this.#functions;
  }

  /** @param {GraphData} graph */
  #graphFunctions(graph) {
    return new Map(graph.functions.map((fn, row) => [fn, {
      fn,
      self: this.#cell(graph.self[this.#metric], row),
      inclusive: this.#cell(graph.inclusive[this.#metric], row),
      calls: this.#cell(graph.self[CALLS], row),
    }]));
  }

  /**
   * Adds up the tree's nodes by a key, which takes the function's place in the sums.
   * @param {(node: number) => number} keyOf
   */
  sumsBy(keyOf) {
    const { sampled, inclusive, calls } = this.#nodeSums();
    /** @type {Map<number, FunctionSums>} */
    const functions = new Map();
    this.stacks.walk(keyOf, (node, fn, repeated) => {
      if (!sampled[node]) return;
      const sums = functions.get(fn) ?? { fn, self: 0, inclusive: 0, calls: 0 };
      sums.self += this.own[node];
      sums.calls += calls[node];
      if (!repeated) sums.inclusive += inclusive[node];
      functions.set(fn, sums);
    });
    return functions;
  }

  /**
   * @param {number} fn
   * @param {Direction} direction
   * @returns {Neighbour[]} the largest first
   */
  neighbours(fn, direction) {
    /** @type {(caller: number, callee: number) => number} */
    const otherEnd = direction === 'callers'
      ? (caller, callee) => (callee === fn ? caller : NONE)
      : (caller, callee) => (caller === fn ? callee : NONE);
    const { graph } = this.profile;
    const found = graph ? this.#graphNeighbours(graph, otherEnd) : this.#treeNeighbours(otherEnd);
    return found.sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  }

  /**
   * @param {GraphData} graph
   * @param {(caller: number, callee: number) => number} otherEnd
   */
  #graphNeighbours(graph, otherEnd) {
    return graph.callers.flatMap((caller, edge) => {
      const fn = otherEnd(caller, graph.callees[edge]);
      const value = this.#cell(graph.values[this.#metric], edge);
      return fn === NONE ? [] : [{ fn, value, calls: this.#cell(graph.values[CALLS], edge) }];
    });
  }

  /** @param {(caller: number, callee: number) => number} otherEnd */
  #treeNeighbours(otherEnd) {
    const { sampled, inclusive, calls } = this.#nodeSums();
    const { functions, parents } = this.stacks;
    /** @type {Map<number, Neighbour>} */
    const neighbours = new Map();
    /** @param {number} node */
    const neighbourAt = (node) => otherEnd(functions[parents[node]] ?? NONE, functions[node]);
    this.stacks.walk(neighbourAt, (node, fn, repeated) => {
      if (fn === NONE || !sampled[node]) return;
      const neighbour = neighbours.get(fn) ?? { fn, value: 0, calls: 0 };
      neighbour.calls += calls[node];
      if (!repeated) neighbour.value += inclusive[node];
      neighbours.set(fn, neighbour);
    });
    return [...neighbours.values()];
  }
}
