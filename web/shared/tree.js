// Call trees by function, in either direction. A node's children are worked out when first
// wanted, so the cost follows what is on screen rather than the size of the profile.
import { innermostWeights, outermostNodes, sumAt } from "./stacks.js";

export class CallNode {
  depth = 0;

  /**
   * @param {number} fn 0 for the root of a whole profile
   * @param {CallNode | undefined} parent
   * @param {number[]} members the stack nodes merged here
   * @param {number[]} origins for each member, the stack node whose weight it carries
   */
  constructor(fn, parent, members, origins) {
    this.fn = fn;
    this.parent = parent;
    if (parent) this.depth = parent.depth + 1;
    this.members = members;
    this.origins = origins;
    this.total = 0;
    /** @type {CallNode[] | undefined} */
    this.children = undefined;
  }

  /** The nodes from the root down to this one. */
  lineage() {
    /** @type {CallNode[]} */
    const nodes = [this];
    for (let node = this.parent; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  /** The functions that lead here from the root, as the address holds them. */
  path() {
    return this.lineage()
      .slice(1)
      .map(({ fn }) => fn)
      .join(".");
  }
}

export class CallTree {
  /**
   * @param {import("./stacks.js").StackCosts} costs
   * @param {boolean} inverted whether children are callers
   * @param {number} focus the function at the root, or 0 for the whole profile
   */
  constructor(costs, inverted, focus) {
    this.costs = costs;
    this.inverted = inverted;
    /** @type {"self" | "total"} which cost of its origins a node adds up */
    this.measure = inverted && !focus ? "self" : "total";
    // Under recursion, callers start from a stack's last call of the focus, callees from its first.
    const last = inverted && focus ? innermostWeights(costs, focus) : undefined;
    this.weights = last?.weights ?? costs[this.measure];
    const members = last?.nodes ?? (focus ? outermostNodes(costs, (fn) => fn === focus) : [0]);
    this.root = new CallNode(focus, undefined, members, members);
    this.root.total = sumAt(members, last?.weights ?? costs.total);
    /** @type {Map<number, CallNode>} */
    this.growing = new Map();
  }

  /**
   * @param {CallNode} parent
   * @param {number} member
   * @param {number} origin
   */
  #add(parent, member, origin) {
    const fn = this.costs.table.fn[member];
    let child = this.growing.get(fn);
    if (child) {
      child.members.push(member);
      if (this.inverted) child.origins.push(origin);
    } else {
      const members = [member];
      child = new CallNode(fn, parent, members, this.inverted ? [origin] : members);
      this.growing.set(fn, child);
    }
    child.total += this.weights[origin];
  }

  /** @param {CallNode} node */
  #grow(node) {
    const { members, origins } = node;
    const { self, total, table, callsBelow } = this.costs;
    const { parent, end, size } = table;
    if (!this.inverted) {
      for (const member of members) {
        for (let callee = member + 1; callee < end[member]; callee = end[callee]) {
          if (total[callee] > 0 || callsBelow?.[callee]) this.#add(node, callee, callee);
        }
      }
    } else if (node.parent || node.fn) {
      for (let i = 0; i < members.length; i++) {
        if (parent[members[i]]) this.#add(node, parent[members[i]], origins[i]);
      }
    } else {
      for (let leaf = 1; leaf < size; leaf++) {
        if (self[leaf] > 0 || callsBelow?.[leaf]) this.#add(node, leaf, leaf);
      }
    }
  }

  /**
   * Heaviest first.
   * @param {CallNode} node
   */
  children(node) {
    if (!node.children) {
      this.#grow(node);
      node.children = [...this.growing.values()].sort((a, b) => b.total - a.total || a.fn - b.fn);
      this.growing.clear();
    }
    return node.children;
  }

  /**
   * The node at the end of a path of functions, or the last one on the way that exists.
   * @param {number[]} path
   */
  follow(path) {
    let node = this.root;
    for (const fn of path) {
      const child = this.children(node).find((each) => each.fn === fn);
      if (!child) break;
      node = child;
    }
    return node;
  }

  /**
   * The part of a node's weight that was spent in the function itself.
   * @param {CallNode} node
   */
  selfOf(node) {
    const isLeafRow = !this.inverted || node.depth === (this.root.fn ? 0 : 1);
    return isLeafRow ? sumAt(node.members, this.costs.self) : 0;
  }
}
