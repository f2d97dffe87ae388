// Every function, beside the callers and callees of the selected one.
import { el, fill } from "../shared/dom.js";
import { nameHeading } from "../shared/names.js";
import { viewOf } from "../shared/page.js";
import { remember } from "../shared/remember.js";
import { sumAt } from "../shared/stacks.js";
import { Table } from "../shared/table.js";
import { CallTree } from "../shared/tree.js";
import {
  callColumns,
  functionColumn,
  functionLabel,
  matchingFunctions,
  moduleColumn,
  weightColumn,
} from "./columns.js";
import { kindWeights } from "./costs.js";
import { kindShares } from "./kinds.js";

/** @typedef {import("./session.js").Session} Session */
/** @typedef {import("./costs.js").Cost} Cost */

/**
 * @param {Session} session
 * @param {"Callers" | "Callees"} title
 */
function neighbourTable(session, title) {
  const treeOf = remember(
    (/** @type {import("./costs.js").Costs} */ costs, /** @type {number} */ fn) =>
      new CallTree(costs, title === "Callers", fn),
  );
  /** @type {CallTree} */
  let tree;
  /** @type {Table<import("../shared/tree.js").CallNode>} */
  const table = new Table({
    label: title,
    ordered: true,
    columns: [
      weightColumn(session, "Total", (node) => node.total),
      ...callColumns(session, (/** @type {import("../shared/tree.js").CallNode} */ node) =>
        sumAt(node.origins, session.costs.calls),
      ),
      {
        key: "name",
        title,
        width: "minmax(120px, 1fr)",
        value: (node) => session.profile.names[node.fn],
        cell: (node) => functionLabel(session, node.fn, kindWeights(session.profile, tree, node)),
      },
    ],
    onOpen: (node) => session.open("functions", node.fn),
    opensOnClick: true,
  });
  const show = (/** @type {number} */ fn) => {
    tree = treeOf(session.costs, fn);
    table.show(tree.children(tree.root), { empty: `No ${title.toLowerCase()}.` });
  };
  return { element: table.element, show };
}

/** @param {Session} session */
export function functionsView(session) {
  const { state, profile } = session;
  /** @type {Table<Cost>} */
  const table = new Table({
    label: "Functions",
    sort: "self",
    columns: [
      weightColumn(session, "Self", (row) => row.self),
      weightColumn(session, "Total", (row) => row.total),
      ...callColumns(session, (/** @type {Cost} */ row) => row.calls),
      functionColumn(session),
      moduleColumn(session, (row) => row.key),
    ],
    onSort: (sort) => state.go({ sort }),
    onSelect: (row) => session.select(row.key),
    onOpen: (row) => session.open("source", row.key),
  });
  const heading = el("div", "pane-head");
  const neighbours = [neighbourTable(session, "Callers"), neighbourTable(session, "Callees")];
  const side = el("aside", "pane side", heading, ...neighbours.map(({ element }) => element));
  const visibleRows = remember(matchingFunctions);
  const render = () => {
    const rows = visibleRows(session.functions, session.matches);
    const chosen = session.functionIn("fn");
    const empty = `No function matches “${state.values.search}”.`;
    const isSelected = (/** @type {Cost} */ { key }) => key === (chosen || table.rows[0].key);
    table.show(rows, { empty, sort: state.values.sort, isSelected });
    const fn = chosen || table.rows[0]?.key;
    side.hidden = !fn;
    if (!fn) return;
    fill(heading, nameHeading(profile.names[fn]), kindShares(profile.kinds, session.kinds.of(fn)));
    for (const { show } of neighbours) show(fn);
  };
  return viewOf("functions", "Functions", table, render, side);
}
