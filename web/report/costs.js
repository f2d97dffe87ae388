// Sums over the selected samples.

/** @typedef {import("./profile.js").Samples} Samples */
/** @typedef {import("../shared/stacks.js").StackTable} StackTable */
/** @typedef {ReturnType<typeof weighStacks>} Costs */
/** @typedef {{from: number, to: number, threads: Uint8Array}} Filter `to` is not included */

/**
 * @param {Samples} samples
 * @param {Filter} filter
 * @param {{table: StackTable, nodeOf?: Int32Array}} stacks
 */
export function weighStacks(
  { time, weight, count, thread, stack, hasCalls, kind },
  { from, to, threads },
  { table, nodeOf },
) {
  const self = new Float64Array(table.size);
  const calls = new Float64Array(table.size);
  let observations = 0;
  for (let i = 0; i < time.length; i++) {
    const end = kind.lasting ? time[i] + weight[i] : time[i];
    if ((time[i] < from && end <= from) || time[i] >= to || !threads[thread[i]]) continue;
    const node = nodeOf ? nodeOf[stack[i]] : stack[i];
    self[node] += kind.lasting ? Math.min(end, to) - Math.max(time[i], from) : weight[i];
    observations += count[i];
    // Calls of a function that was folded away are not calls of the frame that absorbed it.
    if (!nodeOf || nodeOf[stack[i] - 1] < node) calls[node] += count[i];
  }
  const total = table.totals(self);
  const callsBelow = hasCalls ? table.totals(calls) : undefined;
  return { table, self, total, calls, callsBelow, observations, whole: total[0] };
}

/**
 * Costs by any grouping of frames. A stack that holds a key many times counts once in its total.
 * @param {Costs} costs
 * @param {Int32Array} keyOfFrame
 * @param {number} keyCount
 */
export function costsByKey({ table: { frame, end, size }, ...stacks }, keyOfFrame, keyCount) {
  const self = new Float64Array(keyCount);
  const total = new Float64Array(keyCount);
  const calls = new Float64Array(keyCount);
  const countedUntil = new Int32Array(keyCount);
  for (let node = 1; node < size; node++) {
    const key = keyOfFrame[frame[node]];
    self[key] += stacks.self[node];
    calls[key] += stacks.calls[node];
    if (node < countedUntil[key]) continue;
    total[key] += stacks.total[node];
    countedUntil[key] = end[node];
  }
  const rows = [];
  for (let key = 0; key < keyCount; key++) {
    if (total[key] || calls[key])
      rows.push({ key, self: self[key], total: total[key], calls: calls[key] });
  }
  return rows.sort((a, b) => b.self - a.self || b.total - a.total);
}

/** @typedef {ReturnType<typeof costsByKey>[number]} Cost */

/**
 * One function's costs, in a small part of the time that those of all take.
 * @param {Costs} costs
 * @param {number} wanted
 */
export function costOfFunction({ table: { fn, end }, ...stacks }, wanted) {
  let [self, total, countedUntil] = [0, 0, 0];
  for (let node = 0; (node = fn.indexOf(wanted, node + 1)) > 0;) {
    self += stacks.self[node];
    if (node < countedUntil) continue;
    total += stacks.total[node];
    countedUntil = end[node];
  }
  return { self, total };
}

/**
 * The weight of each kind of code among the frames merged into a node.
 * @param {import("./profile.js").Profile} profile
 * @param {import("../shared/tree.js").CallTree} tree
 * @param {import("../shared/tree.js").CallNode} node
 */
export function kindWeights({ kinds, frames }, { costs, weights }, { members, origins }) {
  const sums = kinds.map(() => 0);
  for (let i = 0; i < members.length; i++) {
    sums[frames.kind[costs.table.frame[members[i]]]] += weights[origins[i]];
  }
  return sums;
}

/**
 * The weight of each kind of code: of all leaves, and for each function in turn.
 * @param {import("./profile.js").Profile} profile
 * @param {Costs} costs
 */
export function costsByKind({ kinds, frames, names }, { table: { frame, fn, size }, self, total }) {
  const leaves = new Float64Array(kinds.length);
  const byFunction = new Float64Array(names.length * kinds.length);
  for (let node = 1; node < size; node++) {
    const kind = frames.kind[frame[node]];
    leaves[kind] += self[node];
    byFunction[fn[node] * kinds.length + kind] += total[node];
  }
  const of = (/** @type {number} */ each) =>
    byFunction.subarray(each * kinds.length, (each + 1) * kinds.length);
  return { leaves, of };
}
