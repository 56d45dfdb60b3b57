/** Queries and URLs, and who issued them, by the rules in src/profile/queries.h. */
import { nameOf, page } from './data.js';
import { NONE } from './stacks.js';

/** @import { GraphData } from './data.js' */
/** @import { Measure } from './measure.js' */

/** @typedef {{caller: number, origin: number, value: number, calls: number}} Issuer */

const DRIVER = /^(?:PDO|Pdo\\|mysql|SQLite3|pg_|curl_|Redis|file_get_contents|fopen)/;
const STATEMENT = /:\/\/|^\s*(?:SELECT|INSERT|UPDATE|DELETE|select|insert|update|delete)(?:\s|$)/;

/**
 * The function that ran a query, and the query's text; undefined for any other function.
 * @param {number} fn
 */
export function splitQuery(fn) {
  const [, driver, text] = /^([\w:\\]+)#(.+)$/s.exec(nameOf(fn)) ?? [];
  return driver && (DRIVER.test(driver) || STATEMENT.test(text)) ? { driver, text } : undefined;
}

export const QUERIES = new Set([...page.functions.names.keys()].filter(splitQuery));

/** @param {number} fn */
function layerOf(fn) {
  return (/^([^\\]*)\\/.exec(nameOf(fn)) ?? /^(.*?)::/.exec(nameOf(fn)))?.[1] ?? '';
}

/**
 * Whether the search for an origin goes on past this function.
 * @param {number} fn
 * @param {string} layer
 */
function isPassed(fn, layer) {
  return (layer && layerOf(fn) === layer) || /^(?:call_user_func|\{closure)/.test(nameOf(fn));
}

/**
 * @param {Measure} measure of a tree
 * @param {(query: number, issuer: Issuer) => void} add
 */
function findInTree(measure, add) {
  const { functions, parents } = measure.stacks;
  const byNode = measure.sumsBy((node) => (QUERIES.has(functions[node]) ? node : NONE));
  for (const [node, { inclusive, calls }] of byNode) {
    if (node === NONE || parents[node] === NONE) continue;
    const caller = functions[parents[node]];
    const layer = layerOf(caller);
    let above = measure.profile.estimated ? NONE : parents[parents[node]];
    while (above !== NONE && isPassed(functions[above], layer)) above = parents[above];
    add(functions[node], { caller, origin: functions[above] ?? NONE, value: inclusive, calls });
  }
}

/**
 * All the functions from which the caller's layer is entered on the way to it.
 * @param {GraphData} graph
 * @param {number} caller
 */
function waysIn({ callers, callees }, caller) {
  const layer = layerOf(caller);
  const inside = new Set([caller]);
  /** @type {Set<number>} */
  const outside = new Set();
  for (const fn of inside) {
    for (let edge = callees.indexOf(fn); edge >= 0; edge = callees.indexOf(fn, edge + 1)) {
      const above = callers[edge];
      if (above !== NONE && !inside.has(above)) {
        (isPassed(above, layer) ? inside : outside).add(above);
      }
    }
  }
  return [...outside];
}

/**
 * Each query's issuers, the heaviest first, and whether pairs left some origin open.
 * @param {Measure} measure
 */
export function findIssuers(measure) {
  /** @type {Map<number, Issuer[]>} */
  const byQuery = new Map([...QUERIES].map((query) => [query, []]));
  let lacksOrigins = measure.profile.estimated;
  /** @type {(query: number, issuer: Issuer) => void} */
  const add = (query, issuer) => {
    const issuers = byQuery.get(query) ?? [];
    const same = issuers.find(({ caller, origin }) =>
      caller === issuer.caller && origin === issuer.origin);
    if (!same) {
      issuers.push(issuer);
      return;
    }
    same.value += issuer.value;
    same.calls += issuer.calls;
  };

  const { graph } = measure.profile;
  if (graph) {
    /** @type {Map<number, number[]>} */
    const known = new Map();
    for (const query of QUERIES) {
      for (const { fn: caller, value, calls } of measure.neighbours(query, 'callers')) {
        const origins = known.get(caller) ?? waysIn(graph, caller);
        known.set(caller, origins);
        lacksOrigins ||= origins.length > 1;
        add(query, { caller, origin: origins.length === 1 ? origins[0] : NONE, value, calls });
      }
    }
  } else {
    findInTree(measure, add);
  }
  for (const issuers of byQuery.values()) issuers.sort((a, b) => b.value - a.value);
  return { byQuery, lacksOrigins };
}
