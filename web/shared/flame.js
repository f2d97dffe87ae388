// A flame graph that hangs from its root. The canvas covers only the rows in view.
import { el, freshContext, themeValue } from "./dom.js";
import { FlameLayout } from "./flame_layout.js";
import { shortNames } from "./names.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {import("./tree.js").CallNode} CallNode */

/**
 * @typedef {object} FlameScene
 * @property {import("./tree.js").CallTree} tree
 * @property {CallNode} zoomed
 * @property {(node: CallNode) => string} name
 * @property {(node: CallNode) => string} note follows the name where there is room
 * @property {(node: CallNode) => string} colour the name of a theme value
 * @property {Uint8Array} [matches] by function, while there is a search
 * @property {(node: CallNode) => import("./dom.js").Child[]} describe
 */

const FLAME_ROW = 19;
const LABEL_INSET = 4;
const NARROWEST_LABEL = 30;
const ANCESTORS_IN_VIEW = 3;
const ROWS_A_TURN = 4;

/** @type {import("./page.js").Shortcut[]} */
export const FLAME_KEYS = [
  { key: "← ↑ → ↓", help: "Move through the flame graph or a table" },
  { key: "Enter", help: "Zoom to the frame, or open the row" },
  { key: "Backspace", help: "Zoom out one level" },
];

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 */
function fittingName(context, name, room) {
  const forms = shortNames(name);
  const whole = forms.find((form) => form.length < room && context.measureText(form).width <= room);
  if (whole !== undefined) return whole;
  let text = forms[forms.length - 1].slice(0, room / 4);
  for (let width; text && (width = context.measureText(`${text}…`).width) > room;) {
    text = text.slice(0, Math.min(text.length - 1, (text.length * room) / width));
  }
  return `${text}…`;
}

export class FlameGraph {
  /** @type {FlameScene | undefined} */
  #scene;
  /** @type {FlameLayout | undefined} */
  #layout;
  /** @type {CallNode | undefined} */
  #cursor;
  /** @type {CallNode | undefined} */
  #hovered;
  #timer = 0;

  /**
   * @param {(node: CallNode) => void} onZoom
   * @param {(node: CallNode) => void} onSelect
   */
  constructor(onZoom, onSelect) {
    this.onZoom = onZoom;
    this.onSelect = onSelect;
    this.canvas = el("canvas");
    this.sheet = el("div", "flame-sheet", this.canvas);
    const ariaLabel = "Flame graph. Arrow keys move, and Enter zooms.";
    this.element = el(
      "div",
      { className: "flame", tabIndex: 0, role: "application", ariaLabel },
      this.sheet,
    );
    this.element.onscroll = () => {
      hideTooltip();
      this.#draw();
    };
    this.element.onkeydown = (event) => this.#press(event);
    this.canvas.onmousemove = (event) => this.#hover(event, this.#nodeAt(event));
    this.canvas.onmouseleave = (event) => this.#hover(event, undefined);
    this.canvas.onclick = (event) => {
      const node = this.#nodeAt(event);
      // A zoom moves the boxes, so the second click of a double click would land on another.
      if (node && event.detail < 2) this.#zoom(node);
    };
    this.canvas.oncontextmenu = (event) => {
      const node = this.#nodeAt(event);
      if (!node) return;
      event.preventDefault();
      this.#select(node);
    };
    new ResizeObserver(() => this.#draw()).observe(this.element);
    addEventListener("themechange", () => this.#draw());
  }

  /** @param {FlameScene} scene */
  show(scene) {
    const before = this.#scene?.zoomed;
    this.#scene = scene;
    if (before !== scene.zoomed) {
      this.#cursor = scene.zoomed;
      this.#hovered = undefined;
      if (before?.path() !== scene.zoomed.path()) {
        const row = Math.max(0, scene.zoomed.depth - ANCESTORS_IN_VIEW);
        this.#makeRoom(row * FLAME_ROW + this.element.clientHeight);
        this.element.scrollTop = row * FLAME_ROW;
      }
    }
    this.#draw();
  }

  /** @param {number} height */
  #makeRoom(height) {
    this.sheet.style.height = `${height}px`;
  }

  /** @param {MouseEvent} event */
  #nodeAt({ offsetX, offsetY }) {
    return this.#layout?.nodeAt(
      Math.floor((offsetY + this.element.scrollTop) / FLAME_ROW),
      offsetX,
    );
  }

  /**
   * @param {MouseEvent} event
   * @param {CallNode | undefined} node
   */
  #hover(event, node) {
    if (node && this.#scene) showTooltip(event, ...this.#scene.describe(node));
    else hideTooltip();
    if (node === this.#hovered) return;
    this.#hovered = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.#draw();
  }

  /** @param {CallNode} node */
  #zoom(node) {
    this.onZoom(node);
    this.#select(node);
  }

  /** @param {CallNode} node */
  #select(node) {
    const redraw = node !== this.#cursor;
    this.#cursor = node;
    this.onSelect(node);
    if (redraw) this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const cursor = this.#cursor;
    if (!cursor || !this.#layout || event.altKey || event.metaKey) return;
    if (event.key === "Enter") this.#zoom(cursor);
    else if (event.key === "Backspace")
      this.#zoom(this.#layout.zoomed.parent ?? this.#layout.zoomed);
    else if (event.key.startsWith("Arrow")) {
      const node = this.#layout.neighbour(cursor, event.key) ?? cursor;
      const { scrollTop, clientHeight } = this.element;
      const top = node.depth * FLAME_ROW;
      this.element.scrollTop = Math.min(
        top,
        Math.max(scrollTop, top + 2 * FLAME_ROW - clientHeight),
      );
      this.#select(node);
    } else return;
    event.preventDefault();
  }

  // The rows out of view only set the length of the scroll bar, so they wait for idle moments.
  #layOutRest() {
    const layout = this.#layout;
    if (!layout || !this.element.clientHeight) return;
    const zoomTop = Math.max(0, layout.zoomed.depth - ANCESTORS_IN_VIEW) * FLAME_ROW;
    this.#makeRoom(
      Math.max((layout.rows.length + 1) * FLAME_ROW, zoomTop + this.element.clientHeight),
    );
    clearTimeout(this.#timer);
    if (layout.finished) return;
    this.#timer = setTimeout(() => {
      const until = performance.now() + 4;
      while (!layout.finished && performance.now() < until) {
        layout.extendTo(layout.rows.length + ROWS_A_TURN);
      }
      this.#layOutRest();
    }, 20);
  }

  #draw() {
    const scene = this.#scene;
    const { clientHeight: height, scrollTop } = this.element;
    const width = this.sheet.clientWidth;
    if (!scene || !width) return;
    if (this.#layout?.zoomed !== scene.zoomed || this.#layout.width !== width) {
      this.#layout = new FlameLayout(scene.tree, scene.zoomed, width);
    }
    const last = Math.ceil((scrollTop + height) / FLAME_ROW);
    this.#layout.extendTo(last);
    const context = freshContext(this.canvas, width, height);
    /** @type {Record<string, string>} */
    const colours = {};
    const colour = (/** @type {string} */ name) => (colours[name] ??= themeValue(name));
    context.font = `11.5px ${themeValue("sans")}`;
    context.textBaseline = "middle";
    const { rows } = this.#layout;
    for (
      let depth = Math.floor(scrollTop / FLAME_ROW);
      depth < Math.min(last, rows.length);
      depth++
    ) {
      const y = depth * FLAME_ROW - Math.round(scrollTop);
      context.globalAlpha = 1;
      context.fillStyle = colour("sliver");
      for (const sliver of rows[depth].slivers)
        context.fillRect(sliver.x, y, sliver.width, FLAME_ROW - 1);
      for (const box of rows[depth].boxes) this.#drawBox(context, scene, box, y, colour);
    }
    this.#layOutRest();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {FlameScene} scene
   * @param {import("./flame_layout.js").FlameBox} box
   * @param {number} y
   * @param {(name: string) => string} colour
   */
  #drawBox(context, scene, { node, x, width }, y, colour) {
    const left = Math.round(x);
    const across = Math.max(1, Math.round(x + width) - left - (width >= 3 ? 1 : 0));
    const matched = scene.matches?.[node.fn];
    const faded = !matched && (scene.matches || node.depth < scene.zoomed.depth);
    context.globalAlpha = faded ? 0.4 : 1;
    context.fillStyle = colour(matched ? "match" : scene.colour(node));
    context.fillRect(left, y, across, FLAME_ROW - 1);
    context.globalAlpha = faded ? 0.7 : 1;
    context.fillStyle = colour(matched ? "on-match" : "on-flame");
    if (across >= NARROWEST_LABEL) {
      const room = across - 2 * LABEL_INSET;
      const note = scene.note(node);
      const noteWidth = note ? context.measureText(note).width + 2 * LABEL_INSET : 0;
      const hasNote = note && room - noteWidth >= 2.5 * NARROWEST_LABEL;
      const label = fittingName(context, scene.name(node), hasNote ? room - noteWidth : room);
      context.fillText(label, left + LABEL_INSET, y + FLAME_ROW / 2);
      if (hasNote) {
        context.globalAlpha *= 0.7;
        context.fillText(note, left + across - noteWidth + LABEL_INSET, y + FLAME_ROW / 2);
      }
    }
    if (node === this.#hovered || (node === this.#cursor && node.parent)) {
      context.globalAlpha = node === this.#cursor ? 1 : 0.6;
      context.strokeStyle = colour("text");
      context.strokeRect(left + 0.5, y + 0.5, across - 1, FLAME_ROW - 2);
    }
  }
}
