// Where the boxes of a flame graph lie. Rows are laid out one at a time, as they are needed.

/** @typedef {import("./tree.js").CallNode} CallNode */
/** @typedef {{node: CallNode, x: number, width: number}} FlameBox */
/** @typedef {{boxes: FlameBox[], slivers: {x: number, width: number}[]}} FlameRow */

const NARROWEST_BOX = 1;

export class FlameLayout {
  /**
   * @param {import("./tree.js").CallTree} tree
   * @param {CallNode} zoomed fills the width, as its ancestors do
   * @param {number} width
   */
  constructor(tree, zoomed, width) {
    this.tree = tree;
    this.zoomed = zoomed;
    this.width = width;
    /** @type {FlameRow[]} */
    this.rows = zoomed.lineage().map((node) => ({ boxes: [{ node, x: 0, width }], slivers: [] }));
    this.finished = false;
  }

  /** @param {number} count */
  extendTo(count) {
    const scale = this.width / this.zoomed.total;
    while (!this.finished && this.rows.length < count) {
      /** @type {FlameRow} */
      const row = { boxes: [], slivers: [] };
      for (const above of this.rows[this.rows.length - 1].boxes) {
        let x = above.x;
        let rest = 0;
        for (const node of this.tree.children(above.node)) {
          const width = node.total * scale;
          if (width < NARROWEST_BOX) rest += width;
          else {
            row.boxes.push({ node, x, width });
            x += width;
          }
        }
        // Left blank, the calls too narrow to draw would look like the caller's own time.
        if (rest >= NARROWEST_BOX) row.slivers.push({ x, width: rest });
      }
      if (row.boxes.length || row.slivers.length) this.rows.push(row);
      else this.finished = true;
    }
  }

  /**
   * @param {number} depth
   * @param {number} x
   */
  nodeAt(depth, x) {
    return this.rows[depth]?.boxes.find((box) => x >= box.x && x < box.x + box.width)?.node;
  }

  /**
   * The visible node that an arrow key leads to.
   * @param {CallNode} node
   * @param {string} key
   */
  neighbour(node, key) {
    if (key === "ArrowUp") return node.parent;
    this.extendTo(node.depth + 2);
    if (key === "ArrowDown") {
      return this.rows[node.depth + 1]?.boxes.find((box) => box.node.parent === node)?.node;
    }
    const boxes = this.rows[node.depth]?.boxes ?? [];
    const index = boxes.findIndex((box) => box.node === node);
    return boxes[index + (key === "ArrowLeft" ? -1 : 1)]?.node;
  }
}
