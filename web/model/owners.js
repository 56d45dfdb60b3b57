/** A profile added up by package, file or module, by the rules in src/profile/owners.h. */
import { page } from './data.js';
import { NONE } from './stacks.js';

/** @import { OwnersData } from './data.js' */
/** @import { Measure } from './measure.js' */

/** In the order of `enum charge`. */
export const CHARGES = /** @type {const} */ (['helpers', 'builtins', 'none']);

/** As in `enum owner_role`. */
const ROLE = { helper: 0, library: 1, plugin: 2 };

/** The ways to add up that say something about this profile. */
export const GROUPINGS = Object.keys(page.owners);

/**
 * For each node, the owner that its cost goes to.
 * @param {Measure} measure
 * @param {OwnersData} owners
 * @param {typeof CHARGES[number]} charge
 */
function chargedOwners({ stacks }, { ofFunction, roles }, charge) {
  const charged = new Int32Array(stacks.size);
  for (let node = 0; node < stacks.size; node++) {
    const own = ofFunction[stacks.functions[node]];
    const parent = stacks.parents[node];
    const passesUp = parent !== NONE && charge !== 'none' && (roles[own] === ROLE.helper
      || (charge === 'helpers' && roles[own] === ROLE.library
        && roles[charged[parent]] === ROLE.plugin));
    charged[node] = passesUp ? charged[parent] : own;
  }
  return charged;
}

/**
 * @param {Measure} measure
 * @param {string} grouping
 * @param {typeof CHARGES[number]} charge
 */
export function ownerSums(measure, grouping, charge) {
  const owners = page.owners[grouping];
  const charged = chargedOwners(measure, owners, charge);
  return [...measure.sumsBy((node) => charged[node]).values()].map(({ fn, self, inclusive }) =>
    ({ name: owners.names[fn], self, inclusive }));
}
