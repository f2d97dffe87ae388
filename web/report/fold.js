// Shorter stacks: with unnamed code grouped, or with all but the user's own code folded away.
import { StackTable } from "../shared/stacks.js";

const PLATFORM_NAME =
  /^(System\.|Microsoft\.(AspNetCore|Extensions|CSharp|VisualBasic|Win32)\.|FSharp\.Core\.|mscorlib\.|netstandard\.)/i;
const PLATFORM_PATH = /[\\/](shared[\\/]Microsoft\.|\.nuget[\\/]packages[\\/])/i;

/** @param {import("./profile.js").Module} module */
export function looksLikeMine({ kind, name, path }) {
  return kind === "managed" && !PLATFORM_NAME.test(name) && !PLATFORM_PATH.test(path);
}

/** @typedef {{table: StackTable, nodeOf?: Int32Array}} Stacks `nodeOf` maps the recorded nodes */

/**
 * Dropping nodes leaves the rest in preorder. A dropped node's weight goes to its caller.
 * @param {import("./profile.js").Profile} profile
 * @param {Stacks} stacks
 * @param {(node: number) => number} frameFor the node's new frame, or 0 to drop it
 * @returns {Stacks}
 */
function rewriteStacks({ frames }, { table, nodeOf }, frameFor) {
  const moved = new Int32Array(table.size);
  const parent = new Int32Array(table.size);
  const frame = new Int32Array(table.size);
  let size = 1;
  for (let node = 1; node < table.size; node++) {
    parent[size] = moved[table.parent[node]];
    frame[size] = frameFor(node);
    moved[node] = frame[size] ? size++ : parent[size];
  }
  return {
    table: new StackTable(parent.subarray(0, size), frame.subarray(0, size), frames.fn),
    nodeOf: nodeOf?.map((node) => moved[node]) ?? moved,
  };
}

/**
 * Makes one frame of each run of unnamed code of one module and kind.
 * @param {import("./profile.js").Profile} profile
 * @param {StackTable} table
 */
export function groupUnnamed(profile, table) {
  const { groupOfFrame } = profile;
  const { frame, parent } = table;
  return rewriteStacks(profile, { table }, (node) => {
    const group = groupOfFrame[frame[node]];
    if (!group) return frame[node];
    return group === groupOfFrame[frame[parent[node]]] ? 0 : group;
  });
}

/**
 * Keeps the user's frames, each call that they make to other code, and the types that end
 * allocation and exception stacks. Other code at the root becomes one frame.
 * @param {import("./profile.js").Profile} profile
 * @param {Stacks} stacks
 * @param {boolean[]} isMine by module
 */
export function keepMyCode(profile, stacks, isMine) {
  const { frame, parent, fn, end } = stacks.table;
  const label = profile.kinds.indexOf("other");
  const mine = profile.moduleOf.map((module) => Number(isMine[module]));
  return rewriteStacks(profile, stacks, (node) => {
    const isType = profile.frames.kind[frame[node]] === label && end[node] === node + 1;
    if (mine[fn[node]] || mine[fn[parent[node]]] || isType) return frame[node];
    return parent[node] ? 0 : profile.externalFrame;
  });
}
