// The coverage data, as src/views/html/coverage_page.c writes it, and how its ratios read.
import { el, withBar } from "../shared/dom.js";
import { formatCount } from "../shared/format.js";

/** @typedef {[covered: number, total: number]} Ratio */
/** @typedef {{lines: Ratio, branches: Ratio, methods: Ratio}} Totals */
/** @typedef {Totals & {name: string}} Covered */
/** @typedef {Covered & {source: string, marks: [line: number, hits: number, branches: Ratio][]}} CoveredFile */
/** @typedef {Covered & {notRewritten: string, file: number, line: number, complexity: number}} CoveredMethod */
/**
 * @typedef {Totals & {hasCounts: boolean, unixSeconds: number, notMeasured: string[],
 *   linesNotMeasured: number, files: CoveredFile[],
 *   modules: (Covered & {classes: (Covered & {members: CoveredMethod[]})[]})[]}} Coverage
 */

/**
 * Rounded down, so that only full coverage reads 100%.
 * @param {Ratio} ratio
 */
export function formatRate([covered, total]) {
  return total ? `${(Math.floor((covered * 1000) / total) / 10).toFixed(1)}%` : "–";
}

/** @param {Ratio} ratio */
export function formatRatio([covered, total]) {
  return `${formatCount(covered)} of ${formatCount(total)}`;
}

/** @param {Ratio} ratio */
export function meter([covered, total]) {
  return total > 0 && withBar("", covered / total, "meter");
}

/**
 * @param {keyof Totals} key
 * @returns {import("../shared/table.js").Column<Totals>}
 */
export function ratioColumn(key, brief = false) {
  return {
    key,
    title: key[0].toUpperCase() + key.slice(1),
    width: brief ? "124px" : "220px",
    numeric: true,
    value: ({ [key]: [covered, total] }) => (total ? covered / total : 1),
    cell: ({ [key]: ratio }) =>
      ratio[1] > 0 &&
      el(
        "span",
        "amount",
        !brief && el("span", "dim", formatRatio(ratio)),
        el("span", "rate", formatRate(ratio)),
        meter(ratio),
      ),
  };
}

/** @param {Totals} totals */
export function hasGaps({ lines, branches }) {
  return lines[0] < lines[1] || branches[0] < branches[1];
}
