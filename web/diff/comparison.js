// Two profiles matched by name, as src/views/html/diff_page.c writes them.
import { el } from "../shared/dom.js";
import { EVENT_KINDS } from "../shared/events.js";
import { StackTable, sumAt } from "../shared/stacks.js";

/** @typedef {{self: number, total: number}} Weights */
/** @typedef {{program: string, whole: number, sampleWeight: number}} Side */
/**
 * @typedef {object} DiffDocument
 * @property {number} scale
 * @property {number} sigmas
 * @property {string} event
 * @property {Side} before
 * @property {Side} after
 * @property {{name: string, module: string, before: Weights, after: Weights}[]} functions
 */
/** @typedef {ReturnType<Comparison["change"]>} Change */

export class Comparison {
  /** @param {import("../shared/payload.js").Payload} payload */
  constructor(payload) {
    /** @type {DiffDocument} */
    this.data = payload.document;
    this.kind = EVENT_KINDS[this.data.event];
    this.names = ["all", ...this.data.functions.map(({ name }) => name)];
    const table = StackTable.read(payload, "stack", Int32Array.from(this.names.keys()));
    const costs = (/** @type {string} */ side) => {
      const self = payload.amounts(`stack.${side}`);
      return { table, self, total: table.totals(self) };
    };
    this.before = costs("before");
    this.after = costs("after");
    this.functions = this.data.functions.map(({ name, module, before, after }, i) => ({
      fn: i + 1,
      name,
      module,
      self: this.change(before.self, after.self),
      total: this.change(before.total, after.total),
    }));
  }

  /**
   * The rule of diff_change in src/views/diff.c.
   * @param {number} before
   * @param {number} unscaled
   */
  change(before, unscaled) {
    const { data } = this;
    const after = unscaled * data.scale;
    const margin =
      data.sigmas * Math.sqrt(before * data.before.sampleWeight + after * data.after.sampleWeight);
    const onePercent = (data.before.whole || data.after.whole || 1) / 100;
    const percent = (after - before) / onePercent;
    const direction =
      Math.abs(after - before) <= margin ? "same" : after > before ? "more" : "less";
    return { before, after, percent, margin: margin / onePercent, direction };
  }

  /**
   * The weight on each side of all stacks that pass through a node, including those that only the
   * side not drawn has.
   * @param {import("../shared/tree.js").CallTree} merged the tree of both sides together
   * @param {import("../shared/tree.js").CallNode} node of `merged`
   */
  changeOf(merged, node) {
    const measure = node.parent ? merged.measure : "total";
    return this.change(
      sumAt(node.origins, this.before[measure]),
      sumAt(node.origins, this.after[measure]),
    );
  }

  /** Both sides added up, so that code which appeared or vanished still has a box. */
  mergedCosts() {
    const { table } = this.before;
    const self = this.before.self.map(
      (weight, node) => (weight + this.after.self[node] * this.data.scale) / 2,
    );
    return { table, self, total: table.totals(self) };
  }
}

/** @param {Change} change */
export function changeText({ percent, direction }) {
  const size = Math.abs(percent).toFixed(1);
  const sign = size === "0.0" ? "" : percent > 0 ? "+" : "−";
  return `${direction === "same" ? "≈ " : ""}${sign}${size}%`;
}

/** @param {Change} change */
export function changeLabel(change) {
  const title = `Noise is up to ±${change.margin.toFixed(1)}%`;
  return el("span", { className: `change ${change.direction}`, title }, changeText(change));
}
