// Every distinct stack as a node of one tree. Nodes are in preorder, so the subtree of a node is
// the run of nodes up to its `end`, and most questions take one pass over flat arrays.

export class StackTable {
  /**
   * Node 0 is the root, which has no frame.
   * @param {Int32Array} parent
   * @param {Int32Array} frame
   * @param {Int32Array} functionOfFrame
   */
  constructor(parent, frame, functionOfFrame) {
    const size = parent.length;
    const fn = new Int32Array(size);
    const end = new Int32Array(size);
    for (let node = size - 1; node > 0; node--) {
      fn[node] = functionOfFrame[frame[node]];
      end[node] ||= node + 1;
      end[parent[node]] ||= end[node];
    }
    end[0] = size;
    this.size = size;
    this.parent = parent;
    this.frame = frame;
    this.fn = fn;
    this.end = end;
  }

  /**
   * @param {import("./payload.js").Payload} payload
   * @param {string} group
   * @param {Int32Array} functionOfFrame
   */
  static read(payload, group, functionOfFrame) {
    // Each node is stored as the steps up from the node before it to its parent.
    const parent = payload.indexes(`${group}.rise`);
    for (let node = 1; node < parent.length; node++) {
      let above = node - 1;
      for (let steps = parent[node]; steps > 0; steps--) above = parent[above];
      parent[node] = above;
    }
    return new StackTable(parent, payload.indexes(`${group}.frame`), functionOfFrame);
  }

  /**
   * Each node's own amount plus all that lies below it.
   * @param {Float64Array} own
   */
  totals(own) {
    const { parent } = this;
    const total = own.slice();
    for (let node = this.size - 1; node > 0; node--) total[parent[node]] += total[node];
    return total;
  }
}

/**
 * @typedef {object} StackCosts
 * @property {StackTable} table
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {Float64Array} [callsBelow] in a trace, where a call may take no measurable time
 */

/**
 * The nodes with a cost whose function is wanted and has no wanted caller, so that their totals
 * count recursion once.
 * @param {StackCosts} costs
 * @param {(fn: number) => unknown} isWanted
 */
export function outermostNodes({ table, total, callsBelow }, isWanted) {
  const { fn, end, size } = table;
  const found = [];
  for (let node = 1; node < size;) {
    if (!total[node] && !callsBelow?.[node]) node = end[node];
    else if (!isWanted(fn[node])) node++;
    else {
      found.push(node);
      node = end[node];
    }
  }
  return found;
}

/**
 * Every node of a function, and for each the weight of the stacks in which it is the last one.
 * @param {StackCosts} costs
 * @param {number} wanted
 */
export function innermostWeights({ table: { fn, end, size }, total, callsBelow }, wanted) {
  const weights = new Float64Array(size);
  const nodes = [];
  /** @type {number[]} */
  const enclosing = [];
  for (let node = 1; node < size; node++) {
    if (fn[node] !== wanted) continue;
    while (enclosing.length && end[enclosing[enclosing.length - 1]] <= node) enclosing.pop();
    if (enclosing.length) weights[enclosing[enclosing.length - 1]] -= total[node];
    weights[node] = total[node];
    enclosing.push(node);
    nodes.push(node);
  }
  return { nodes: nodes.filter((node) => weights[node] > 0 || callsBelow?.[node]), weights };
}

/**
 * @param {number[]} nodes
 * @param {Float64Array} amounts
 */
export function sumAt(nodes, amounts) {
  let sum = 0;
  for (let i = 0; i < nodes.length; i++) sum += amounts[nodes[i]];
  return sum;
}
