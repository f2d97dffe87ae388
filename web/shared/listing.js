// Source text with figures in its margin. Every line is in the page, so that the browser's own
// search and copy work, but only the blocks in view are laid out.
import { el, fill } from "./dom.js";
import { highlightLine } from "./highlight.js";

/**
 * @typedef {object} ListingLine
 * @property {number} key the line's number
 * @property {string} [label] shown in place of the number
 * @property {string} text
 */
/** @typedef {{cells: import("./dom.js").Child[], className?: string, title?: string}} LineNote */

const LISTING_ROW = 19;
const LINES_A_BLOCK = 100;

/**
 * Breaks lines where the compilers do.
 * @param {string} text
 * @returns {ListingLine[]}
 */
export function splitLines(text) {
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n|[\n\r\u0085\u2028\u2029]/);
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, i) => ({ key: i + 1, text: line }));
}

export class Listing {
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();

  /**
   * @param {string[]} titles of the columns in the margin
   * @param {string} widths their grid tracks
   */
  constructor(titles, widths) {
    this.titles = titles;
    this.element = el("div", {
      className: "listing",
      tabIndex: 0,
      role: "region",
      ariaLabel: "Source",
    });
    this.element.style.setProperty("--margin", widths);
  }

  /**
   * @param {ListingLine[]} lines
   * @param {Map<number, LineNote>} notes
   */
  show(lines, notes) {
    const margin = (/** @type {import("./dom.js").Child[]} */ cells) =>
      this.titles.map((_, i) => el("span", "figure", cells[i]));
    const sheet = el(
      "div",
      "lines",
      el("div", "line head", ...margin(this.titles), el("span", "line-number")),
    );
    const longest = lines.reduce(
      (most, { text }) => Math.max(most, text.replaceAll("\t", "    ").length),
      0,
    );
    sheet.style.setProperty("--longest", `${longest}ch`);
    sheet.style.setProperty(
      "--widest-number",
      `${String(lines.at(-1)?.label ?? lines.at(-1)?.key ?? "").length}ch`,
    );
    this.#rows.clear();
    for (let first = 0; first < lines.length; first += LINES_A_BLOCK) {
      const block = el("div", "block");
      for (const { key, label, text } of lines.slice(first, first + LINES_A_BLOCK)) {
        const note = notes.get(key);
        const row = el(
          "div",
          `line ${note?.className ?? ""}`,
          ...(note ? margin(note.cells) : []),
          el("span", "line-number", label ?? String(key)),
          el("code", "", ...highlightLine(text)),
        );
        if (note?.title) row.title = note.title;
        row.dataset.line = String(key);
        this.#rows.set(key, row);
        block.append(row);
      }
      block.style.height = `${block.childElementCount * LISTING_ROW}px`;
      sheet.append(block);
    }
    fill(this.element, sheet);
    this.element.scrollTo(0, 0);
  }

  /** @param {number} key of the line to mark and bring into view */
  reveal(key) {
    this.element.querySelector(".current")?.classList.remove("current");
    const row = this.#rows.get(key);
    if (!row) return;
    row.classList.add("current");
    const top = [...this.#rows.keys()].indexOf(key) * LISTING_ROW;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop || top > scrollTop + clientHeight - 4 * LISTING_ROW) {
      this.element.scrollTop = top - clientHeight / 3;
    }
  }
}
