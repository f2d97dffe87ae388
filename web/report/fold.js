// "Just my code": what counts as the user's own, and the stacks with the rest folded away.
import { StackTable } from "../shared/stacks.js";

const PLATFORM_NAME =
  /^(System\.|Microsoft\.(AspNetCore|Extensions|CSharp|VisualBasic|Win32)\.|FSharp\.Core\.|mscorlib\.|netstandard\.)/i;
const PLATFORM_PATH = /[\\/](shared[\\/]Microsoft\.|\.nuget[\\/]packages[\\/])/i;

/** @param {import("./profile.js").Module} module */
export function looksLikeMine({ kind, name, path }) {
  return kind === "managed" && !PLATFORM_NAME.test(name) && !PLATFORM_PATH.test(path);
}

/**
 * Keeps the user's frames, each call that they make to other code, and the types that end
 * allocation and exception stacks. Other code at the root becomes one frame. Dropping nodes
 * leaves the rest in preorder.
 * @param {import("./profile.js").Profile} profile
 * @param {StackTable} table
 * @param {boolean[]} isMine by module
 */
export function foldStacks({ frames, moduleOf, kinds, externalFrame }, table, isMine) {
  const label = kinds.indexOf("other");
  const mine = moduleOf.map((module) => Number(isMine[module]));
  const nodeOf = new Int32Array(table.size);
  const parent = new Int32Array(table.size);
  const frame = new Int32Array(table.size);
  let size = 1;
  for (let node = 1; node < table.size; node++) {
    const caller = table.parent[node];
    const isType = frames.kind[table.frame[node]] === label && table.end[node] === node + 1;
    const kept = mine[table.fn[node]] || mine[table.fn[caller]] || isType;
    if (kept || !caller) {
      parent[size] = nodeOf[caller];
      frame[size] = kept ? table.frame[node] : externalFrame;
      nodeOf[node] = size++;
    } else nodeOf[node] = nodeOf[caller];
  }
  return { table: new StackTable(parent.slice(0, size), frame.slice(0, size), frames.fn), nodeOf };
}
