// Sortable columns whose cell shows the value that they sort by.
import { clipped } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @template Row @typedef {import("./table.js").Column<Row>} Column */

/**
 * @template Row
 * @param {string} key
 * @param {string} title
 * @param {string} width
 * @param {(row: Row) => string} value
 * @param {(text: string) => Child} show
 * @returns {Column<Row>}
 */
export function textColumn(key, title, width, value, show = clipped) {
  return { key, title, width, value, cell: (row) => show(value(row)) };
}

/**
 * @template Row
 * @param {string} key
 * @param {string} title
 * @param {string} width
 * @param {(row: Row) => number} value
 * @param {(amount: number) => Child} show
 * @returns {Column<Row>}
 */
export function numberColumn(key, title, width, value, show = String) {
  return { key, title, width, numeric: true, value, cell: (row) => show(value(row)) };
}
