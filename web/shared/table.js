// A sortable table that builds only the rows in view.
import { el, fill } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} width a grid track
 * @property {boolean} [numeric] set right, and sorted largest first
 * @property {string} [hint]
 * @property {(row: Row) => import("./dom.js").Child} cell
 * @property {(row: Row) => number | string} [value] makes the column sortable
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<Row>[]} columns
 * @property {(sort: string) => void} [onSort] absent: the table keeps its own order
 * @property {string} [sort] the order until another is chosen
 * @property {boolean} [ordered] the rows come in an order that must stay
 * @property {boolean} [opensOnClick]
 * @property {(row: Row) => void} [onSelect]
 * @property {(row: Row) => void} [onOpen]
 * @property {(row: Row, key: string) => boolean} [onKey] true when it used the key
 */

const TABLE_ROW = 24;
const SPARE_ROWS = 8;
const NAME_ORDER = new Intl.Collator("en", { numeric: true });

/** @template Row */
export class Table {
  /** @type {Row[]} */
  #given = [];
  /** @type {Row[]} */
  rows = [];
  /** @type {Map<number, HTMLElement>} */
  #built = new Map();
  #sort = "";
  #selected = -1;

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    this.head = el("div", { className: "row head", role: "row" });
    this.body = el("div", { className: "body", role: "rowgroup" });
    this.notice = el("p", "empty");
    this.element = el(
      "div",
      { className: "table", role: "grid", tabIndex: 0, ariaLabel: options.label },
      this.head,
      this.body,
      this.notice,
    );
    this.element.style.setProperty(
      "--columns",
      options.columns.map(({ width }) => width).join(" "),
    );
    this.element.onscroll = () => this.#build();
    this.element.onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#build()).observe(this.element);
  }

  /**
   * @param {Row[]} rows pass the same array again to keep the rows as they are
   * @param {object} how
   * @param {string} how.empty what to say when there are no rows
   * @param {string} [how.sort] a column's key; with "-" before it, the other way round
   * @param {(row: Row) => boolean} [how.isSelected]
   */
  show(rows, { empty, sort, isSelected }) {
    const selected = this.rows[this.#selected];
    const wanted = this.#columnOf(sort) ? sort : this.options.onSort ? "" : this.#sort;
    const before = this.#sort;
    this.#arrange(rows, wanted || this.options.sort || "");
    fill(this.notice, empty);
    this.notice.hidden = rows.length > 0;
    const index = isSelected ? this.rows.findIndex(isSelected) : this.rows.indexOf(selected);
    // After a new sort the user wants the top of the table, wherever the selection went.
    this.#mark(index, before !== "" && before !== this.#sort);
  }

  /** @param {string | undefined} sort */
  #columnOf(sort) {
    return this.options.columns.find(({ key, value }) => value && key === sort?.replace(/^-/, ""));
  }

  /**
   * @param {Row[]} rows
   * @param {string} sort
   */
  #arrange(rows, sort) {
    if (rows === this.#given && sort === this.#sort) return;
    const column = this.#columnOf(sort);
    const descending = Boolean(column?.numeric) !== sort.startsWith("-");
    if (sort !== this.#sort) this.element.scrollTop = 0;
    if (sort !== this.#sort || !this.head.firstChild) {
      fill(
        this.head,
        ...this.options.columns.map((each) => this.#heading(each, each === column, descending)),
      );
    }
    this.#given = this.rows = rows;
    this.#sort = sort;
    const value = column?.value;
    if (value) {
      const sign = descending ? -1 : 1;
      this.rows = rows.toSorted((first, second) => {
        const a = value(first);
        const b = value(second);
        return sign * (typeof a === "number" ? a - Number(b) : NAME_ORDER.compare(a, String(b)));
      });
    }
    this.#built.clear();
    fill(this.body);
    this.body.style.height = `${rows.length * TABLE_ROW}px`;
    this.element.ariaRowCount = String(rows.length + 1);
  }

  /**
   * @param {Column<Row>} column
   * @param {boolean} sorted
   * @param {boolean} descending
   */
  #heading({ key, title, hint, numeric, value }, sorted, descending) {
    const onclick = () => {
      const sort = this.#sort === key ? `-${key}` : key;
      if (this.options.onSort) this.options.onSort(sort);
      else {
        this.#arrange(this.#given, sort);
        this.#mark(-1);
      }
      this.element.focus();
    };
    const ariaSort = sorted ? (descending ? "descending" : "ascending") : null;
    const className = numeric ? "cell number" : "cell";
    const cell = el("div", { className, role: "columnheader", title: hint ?? "", ariaSort });
    cell.dataset.column = key;
    fill(cell, value && !this.options.ordered ? el("button", { onclick }, title) : title);
    return cell;
  }

  /** @param {number} index */
  #mark(index, keepsPlace = false) {
    const { scrollTop, clientHeight } = this.element;
    if (index >= 0 && index !== this.#selected && !keepsPlace) {
      const top = index * TABLE_ROW;
      const lowest = top + 2 * TABLE_ROW + 4 - clientHeight;
      const isFar = scrollTop > top + 2 * TABLE_ROW || scrollTop < lowest - 2 * TABLE_ROW;
      this.element.scrollTop = isFar
        ? top - clientHeight / 2
        : Math.min(top, Math.max(scrollTop, lowest));
    }
    this.#selected = index;
    this.#build();
  }

  /** @param {number} index */
  #select(index) {
    this.#mark(index);
    this.options.onSelect?.(this.rows[index]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.element || !this.rows.length || event.altKey || event.metaKey) return;
    const page = Math.floor(this.element.clientHeight / TABLE_ROW) - 2;
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: 1e9,
      Home: -1e9,
    };
    const row = this.rows[this.#selected];
    if (event.key in steps) {
      this.#select(Math.max(0, Math.min(this.rows.length - 1, this.#selected + steps[event.key])));
    } else if (this.#selected < 0) return;
    else if (event.key === "Enter") this.options.onOpen?.(row);
    else if (!this.options.onKey?.(row, event.key)) return;
    event.preventDefault();
  }

  /** @param {number} index */
  #buildRow(index) {
    const row = this.rows[index];
    const element = el("div", { className: "row", role: "row", ariaRowIndex: String(index + 2) });
    for (const { key, numeric, cell, value } of this.options.columns) {
      const box = el(
        "div",
        { className: numeric ? "cell number" : "cell", role: "gridcell" },
        cell(row),
      );
      box.dataset.column = key;
      if (value) box.dataset.value = String(value(row));
      element.append(box);
    }
    element.style.top = `${index * TABLE_ROW}px`;
    element.onclick = ({ detail }) => {
      const opens = detail === (this.options.opensOnClick ? 1 : 2);
      if (opens) this.options.onOpen?.(row);
      else if (detail < 2) this.#select(index);
    };
    return element;
  }

  #build() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / TABLE_ROW) - SPARE_ROWS);
    const end = Math.min(
      this.rows.length,
      Math.ceil((scrollTop + clientHeight) / TABLE_ROW) + SPARE_ROWS,
    );
    for (const [index, element] of this.#built) {
      if (index >= first && index < end) continue;
      element.remove();
      this.#built.delete(index);
    }
    /** @type {HTMLElement | null} */
    let below = null;
    for (let index = end - 1; index >= first; index--) {
      /** @type {HTMLElement} */
      const element =
        this.#built.get(index) ?? this.body.insertBefore(this.#buildRow(index), below);
      element.ariaSelected = String(index === this.#selected);
      this.#built.set(index, element);
      below = element;
    }
    this.element.ariaActiveDescendantElement = this.#built.get(this.#selected) ?? null;
  }
}
