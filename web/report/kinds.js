// How each kind of code is named and marked. The names are those of code_kind_name.
import { el } from "../shared/dom.js";
import { formatShare } from "../shared/format.js";

const MARKED_KINDS = new Set(["tier 0", "inlined", "GC", "JIT", "runtime", "kernel", "dynamic"]);

/** @param {string} kind */
export function kindColour(kind) {
  return kind.replace(" ", "").toLowerCase();
}

/**
 * The word that marks a frame, where its name alone could mislead.
 * @param {string} kind
 */
export function kindNote(kind) {
  return MARKED_KINDS.has(kind) ? kind : "";
}

/** @param {string} kind */
export function kindSwatch(kind) {
  const swatch = el("span", { className: "swatch", title: kind });
  swatch.style.background = `var(--${kindColour(kind)})`;
  return swatch;
}

/**
 * @param {string[]} kinds
 * @param {ArrayLike<number>} weights by kind
 */
export function heaviestKind(kinds, weights) {
  let best = 0;
  for (let kind = 1; kind < kinds.length; kind++) if (weights[kind] > weights[best]) best = kind;
  return kinds[best];
}

/**
 * Each kind that has any weight, with its share.
 * @param {string[]} kinds
 * @param {number[] | Float64Array} weights by kind
 */
export function kindShares(kinds, weights) {
  const whole = [...weights].reduce((sum, weight) => sum + weight, 0);
  const present = kinds
    .map((kind, i) => ({ kind, weight: weights[i] }))
    .filter(({ weight }) => weight);
  const items = present
    .sort((a, b) => b.weight - a.weight)
    .map(({ kind, weight }) =>
      el("span", "", kindSwatch(kind), `${kind} `, el("span", "dim", formatShare(weight, whole))),
    );
  return el("span", "legend", ...items);
}
