import { factList } from "../shared/dom.js";
import { FlameGraph } from "../shared/flame.js";
import { formatCount } from "../shared/format.js";
import { nameHeading } from "../shared/names.js";
import { viewOf } from "../shared/page.js";
import { sumAt } from "../shared/stacks.js";
import { parseIndexes } from "../shared/state.js";
import { amountAndShare } from "./columns.js";
import { kindWeights } from "./costs.js";
import { heaviestKind, kindColour, kindNote, kindShares } from "./kinds.js";

/** @typedef {import("../shared/tree.js").CallNode} CallNode */

/**
 * @param {import("./session.js").Session} session
 * @param {CallNode} node
 */
function describeNode(session, node) {
  const { profile, tree, costs } = session;
  const self = tree.selfOf(node);
  return [
    nameHeading(profile.names[node.fn]),
    factList([
      ["Total", amountAndShare(session, node.total)],
      ["Self", self > 0 && amountAndShare(session, self)],
      [
        "Calls",
        profile.info.hasCalls && node.fn > 0 && formatCount(sumAt(node.origins, costs.calls)),
      ],
      ["Module", profile.moduleName(node.fn)],
      ["Code", node.fn > 0 && kindShares(profile.kinds, kindWeights(profile, tree, node))],
    ]),
  ];
}

/** @param {import("./session.js").Session} session */
export function flameView(session) {
  const { profile, state } = session;
  const graph = new FlameGraph(
    (node) => state.go({ zoom: node.path(), fn: node.fn ? String(node.fn) : "" }),
    (node) => session.select(node.fn),
  );
  /** @type {WeakMap<CallNode, string>} */
  const kinds = new WeakMap();
  const render = () => {
    const { tree } = session;
    const kindOf = (/** @type {CallNode} */ node) => {
      const kind = kinds.get(node) ?? heaviestKind(profile.kinds, kindWeights(profile, tree, node));
      kinds.set(node, kind);
      return kind;
    };
    graph.show({
      tree,
      zoomed: tree.follow(parseIndexes(state.values.zoom)),
      matches: session.matches,
      name: (node) => profile.names[node.fn],
      note: (node) => kindNote(kindOf(node)),
      colour: (node) => kindColour(kindOf(node)),
      describe: (node) => describeNode(session, node),
    });
  };
  return viewOf("flame", "Flame graph", graph, render);
}
