// The call tree as a table whose rows open and close.
import { el } from "../shared/dom.js";
import { outermostNodes, sumAt } from "../shared/stacks.js";
import { Table } from "../shared/table.js";
import { callColumns, functionLabel, moduleColumn, weightColumn } from "./columns.js";
import { kindWeights } from "./costs.js";

/** @typedef {import("../shared/tree.js").CallNode} CallNode */

const MATCHES_OPENED = 20;
const INDENT = 11;
const DEEPEST_INDENT = 60;

export class TreeView {
  id = "tree";
  title = "Call tree";
  /** @type {import("../shared/tree.js").CallTree | undefined} */
  #tree;
  /** @type {Set<CallNode>} */
  #open = new Set();
  /** @type {CallNode | undefined} */
  #cursor;
  /** @type {Uint8Array | undefined} */
  #matches;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.session = session;
    /** @type {import("../shared/table.js").Column<CallNode>[]} */
    const columns = [
      weightColumn(session, "Total", (node) => node.total),
      weightColumn(session, "Self", (node) => session.tree.selfOf(node)),
      ...callColumns(session, (/** @type {CallNode} */ node) =>
        sumAt(node.origins, session.costs.calls),
      ),
      {
        key: "name",
        title: "Function",
        width: "minmax(300px, 7fr)",
        cell: (node) => this.#label(node),
      },
      moduleColumn(session, (node) => node.fn),
    ];
    this.table = new Table({
      label: "Call tree",
      columns,
      ordered: true,
      onSelect: (node) => this.#select(node),
      onOpen: (node) => this.#toggle(node),
      onKey: (node, key) => this.#press(node, key),
    });
    this.element = this.table.element;
  }

  /** @param {CallNode} node */
  #label(node) {
    const { profile, tree, matches } = this.session;
    const twisty = el("span", "twisty");
    if (tree.children(node).length) twisty.classList.add(this.#open.has(node) ? "open" : "closed");
    twisty.style.marginLeft = `${Math.min(node.depth, DEEPEST_INDENT) * INDENT}px`;
    twisty.onclick = (event) => {
      event.stopPropagation();
      this.#toggle(node);
    };
    const label = functionLabel(this.session, node.fn, kindWeights(profile, tree, node));
    label.classList.toggle("matched", Boolean(matches?.[node.fn]));
    label.prepend(twisty);
    return label;
  }

  /** @param {CallNode} node */
  #select(node) {
    this.#cursor = node;
    this.session.select(node.fn);
  }

  /** @param {CallNode} node */
  #toggle(node) {
    if (!this.#open.delete(node)) this.#open.add(node);
    this.#select(node);
    this.#list();
  }

  /**
   * Opens a node, then its heaviest child for as long as that holds a good part of it.
   * @param {CallNode} node
   */
  #openHotPath(node) {
    for (
      let next = node;
      next?.total >= node.total / 4;
      next = this.session.tree.children(next)[0]
    ) {
      this.#open.add(next);
    }
  }

  /**
   * @param {CallNode} node
   * @param {string} key
   */
  #press(node, key) {
    const isOpen = this.#open.has(node);
    if (key === "*") this.#openHotPath(node);
    else if (key === "ArrowRight" && isOpen)
      this.#select(this.session.tree.children(node)[0] ?? node);
    else if (key === "ArrowRight") this.#open.add(node);
    else if (key !== "ArrowLeft") return false;
    else if (!this.#open.delete(node)) this.#select(node.parent ?? node);
    this.#list();
    return true;
  }

  #list() {
    const { tree } = this.session;
    const rows = [];
    const pending = [tree.root];
    for (let node; (node = pending.pop());) {
      rows.push(node);
      if (this.#open.has(node))
        for (const child of tree.children(node).toReversed()) pending.push(child);
    }
    this.table.show(rows, { empty: "", isSelected: (node) => node === this.#cursor });
  }

  /** @param {Uint8Array} matches the paths to the heaviest of them are opened */
  #openMatches(matches) {
    const { tree } = this.session;
    const { table, total } = tree.costs;
    if (tree.inverted || tree.root.fn) {
      this.#cursor = tree.children(tree.root).find(({ fn }) => matches[fn]);
      return;
    }
    const found = outermostNodes(tree.costs, (fn) => matches[fn]).sort(
      (a, b) => total[b] - total[a],
    );
    for (const stack of found.slice(0, MATCHES_OPENED).reverse()) {
      const path = [];
      for (let node = stack; node; node = table.parent[node]) path.push(table.fn[node]);
      this.#cursor = tree.follow(path.reverse());
      for (const node of this.#cursor.lineage().slice(0, -1)) this.#open.add(node);
    }
  }

  render() {
    const { tree, matches } = this.session;
    if (tree === this.#tree && matches === this.#matches) return;
    if (tree !== this.#tree || matches) this.#open = new Set([tree.root]);
    if (matches) this.#openMatches(matches);
    else if (tree !== this.#tree && !tree.inverted) this.#openHotPath(tree.root);
    this.#tree = tree;
    this.#matches = matches;
    this.#list();
  }

  focus() {
    this.element.focus();
  }
}
