// The table columns and labels that several views have.
import { clippedAtStart, el, withBar } from "../shared/dom.js";
import { formatCount, formatShare } from "../shared/format.js";
import { nameLabel } from "../shared/names.js";
import { numberColumn, textColumn } from "../shared/table_columns.js";
import { heaviestKind, kindNote, kindSwatch } from "./kinds.js";

/** @typedef {import("./session.js").Session} Session */
/** @template Row @typedef {import("../shared/table.js").Column<Row>} Column */

/**
 * @param {Session} session
 * @param {number} weight
 */
export function amountAndShare({ samples, costs }, weight) {
  return `${samples.kind.format(weight)} (${formatShare(weight, costs.whole)})`;
}

/**
 * An amount, and its share over a bar.
 * @template Row
 * @param {Session} session
 * @param {"Self" | "Total"} title
 * @param {(row: Row) => number} value
 * @returns {Column<Row>}
 */
export function weightColumn(session, title, value) {
  const hint = title === "Self" ? "In this code itself" : "In this code and all that it called";
  const cell = (/** @type {Row} */ row) => {
    const weight = value(row);
    const { whole } = session.costs;
    if (!weight) return el("span", "dim", "–");
    const share = withBar(formatShare(weight, whole), weight / whole, title.toLowerCase());
    return el("span", "amount", el("span", "dim", session.samples.kind.format(weight)), share);
  };
  return { key: title.toLowerCase(), title, hint, width: "134px", numeric: true, value, cell };
}

/**
 * A column of calls, or none when the profile was sampled.
 * @template Row
 * @param {Session} session
 * @param {(row: Row) => number} value
 * @returns {Column<Row>[]}
 */
export function callColumns(session, value) {
  const column = numberColumn("calls", "Calls", "96px", value, formatCount);
  return session.profile.info.hasCalls ? [column] : [];
}

/**
 * @param {Session} session
 * @param {number} fn
 * @param {ArrayLike<number>} weights by kind
 */
export function functionLabel({ profile }, fn, weights) {
  const kind = heaviestKind(profile.kinds, weights);
  const note = kindNote(kind) && el("span", "tag", kindNote(kind));
  return el("span", "labelled", kindSwatch(kind), nameLabel(profile.names[fn]), note);
}

/**
 * @param {Session} session
 * @returns {Column<import("./costs.js").Cost>}
 */
export function functionColumn(session) {
  return {
    key: "name",
    title: "Function",
    width: "minmax(160px, 4fr)",
    value: ({ key }) => session.profile.names[key],
    cell: ({ key }) => functionLabel(session, key, session.kinds.of(key)),
  };
}

/**
 * @template Row
 * @param {Session} session
 * @param {(row: Row) => number} functionOf
 * @returns {Column<Row>}
 */
export function moduleColumn({ profile }, functionOf) {
  const value = (/** @type {Row} */ row) => profile.moduleName(functionOf(row));
  return textColumn("module", "Module", "minmax(90px, 1.7fr)", value, (name) =>
    clippedAtStart(name, "dim"),
  );
}

/**
 * The functions that the search lets through.
 * @param {import("./costs.js").Cost[]} functions
 * @param {Uint8Array | undefined} matches
 */
export function matchingFunctions(functions, matches) {
  return matches ? functions.filter(({ key }) => matches[key]) : functions;
}
