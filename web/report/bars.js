// The strips around the view: active filters, the selected function, and the totals.
import { button, byId, clipped, el, fill } from "../shared/dom.js";
import { formatMoment, formatShare, plural } from "../shared/format.js";
import { shortNames } from "../shared/names.js";
import { remember } from "../shared/remember.js";
import { outermostNodes, sumAt } from "../shared/stacks.js";
import { parseIndexes } from "../shared/state.js";
import { amountAndShare, functionLabel } from "./columns.js";
import { costOfFunction } from "./costs.js";
import { kindShares } from "./kinds.js";
import { parseRange } from "./session.js";

/** @typedef {import("./session.js").Session} Session */

/** @type {Record<string, string>} */
const VIEW_HINTS = {
  flame:
    "Click a frame to zoom, or right-click to select it. Drag across the timeline to pick a range.",
  tree: "The arrow keys open and close rows, and * opens the heaviest path.",
  functions: "Click a function for its callers and callees, or double-click for its source.",
  source: "n and p step through the function’s lines, from the heaviest down.",
  modules: "The boxes choose what “Just my code” keeps.",
  runtime: "Double-click a row to see what ran meanwhile.",
};

/**
 * @param {string} text
 * @param {() => void} remove
 */
function filterChip(text, remove) {
  return el(
    "button",
    { className: "chip", title: "Remove this filter", onclick: remove },
    clipped(text),
    "×",
  );
}

/** @param {Session} session */
export function showFilters(session) {
  const { state, profile } = session;
  const { values } = state;
  const range = parseRange(values.range);
  const threads = parseIndexes(values.threads);
  const focus = session.functionIn("focus");
  const step = range ? Math.min(1e8, (range.to - range.from) / 100) : 0;
  const threadName = threads.length === 1 && profile.threads[threads[0]]?.name;
  fill(
    byId("filters"),
    range &&
      filterChip(`${formatMoment(range.from, step)} – ${formatMoment(range.to, step)}`, () =>
        state.go({ range: "", window: "" }),
      ),
    range &&
      values.window !== values.range &&
      button("Magnify", "Fill the timeline with the range (z)", () =>
        state.go({ window: values.range }),
      ),
    values.window && button("Whole timeline", "", () => state.go({ window: "" })),
    values.threads &&
      filterChip(threadName || plural(threads.length, "thread"), () => state.go({ threads: "" })),
    focus > 0 &&
      filterChip(`Focus: ${shortNames(profile.names[focus])[1]}`, () =>
        state.go({ focus: "", zoom: "" }),
      ),
    values.zoom && values.view === "flame" && filterChip("Zoomed", () => state.go({ zoom: "" })),
  );
}

const selectedCost = remember(costOfFunction);

/** @param {Session} session */
export function showStatus(session) {
  const fn = session.functionIn("fn");
  if (!fn) return fill(byId("status"), clipped(VIEW_HINTS[session.state.values.view] ?? "", "dim"));
  const { self, total } = selectedCost(session.costs, fn);
  fill(
    byId("status"),
    functionLabel(session, fn, session.kinds.of(fn)),
    el(
      "span",
      "dim sums",
      `In all stacks: total ${amountAndShare(session, total)}, self ${amountAndShare(session, self)}`,
    ),
    button("Callers", "Callers and callees (c)", () => session.open("functions", fn)),
    button("Source", "Source with each line’s cost (s)", () => session.open("source", fn)),
    button("Focus", "Make it the root, merging all its calls (f)", () => session.focusOn(fn)),
    navigator.clipboard &&
      button("Copy", "Copy its name", () =>
        navigator.clipboard.writeText(session.profile.names[fn]),
      ),
  );
}

const matchSummary = remember(
  (
    /** @type {import("./costs.js").Costs} */ costs,
    /** @type {Uint8Array | undefined} */ matches,
  ) => {
    if (!matches) return "";
    const weight = sumAt(
      outermostNodes(costs, (fn) => matches[fn]),
      costs.total,
    );
    return weight ? `${formatShare(weight, costs.whole)} matched` : "No function matches";
  },
);

/** @param {Session} session */
export function showTotals(session) {
  const { costs, samples, profile } = session;
  const { period, hasCalls } = profile.info;
  const count =
    samples.event === "cpu" && period ? Math.round(costs.whole / period) : costs.observations;
  fill(
    byId("matches"),
    session.state.values.view !== "modules" && matchSummary(costs, session.matches),
  );
  fill(byId("legend"), kindShares(profile.kinds, session.kinds.leaves));
  fill(
    byId("total"),
    el("strong", "", samples.kind.format(costs.whole)),
    ` ${samples.kind.measure} in ${plural(count, hasCalls ? "call" : "sample")}`,
  );
}
