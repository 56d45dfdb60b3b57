/** What the page calls things. The frames of a heap are holders of memory, not functions. */
import { IS_HEAP } from './model/data.js';

const CALL_WORDS = {
  noun: 'function',
  title: 'Function',
  listTab: 'Functions',
  neighboursTab: 'Callers',
  callers: 'Callers',
  callees: 'Callees',
  neighbours: 'Callers and callees',
  self: 'Self',
  inclusive: 'Inclusive',
  ownPart: 'its own code',
  sums: 'Self is spent in the function’s own code; inclusive adds all that it calls.',
  flame: 'Each function lies above those it calls. Pick one to zoom in.',
};

/** @type {typeof CALL_WORDS} */
const HEAP_WORDS = {
  noun: 'holder',
  title: 'Holder',
  listTab: 'Holders',
  neighboursTab: 'Held by',
  callers: 'Held by',
  callees: 'Holds',
  neighbours: 'Holder and contents',
  self: 'Own',
  inclusive: 'Retained',
  ownPart: 'its own size',
  sums: 'Own is the value’s own size; retained adds all that only it keeps alive.',
  flame: 'Each holder lies above what only it keeps alive. Pick one to zoom in.',
};

export const WORDS = IS_HEAP ? HEAP_WORDS : CALL_WORDS;
