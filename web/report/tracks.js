// Drawing the rows of the timeline.
import { el, freshContext, themeValue } from "../shared/dom.js";
import { formatMoment } from "../shared/format.js";
import { kindColour } from "./kinds.js";

/** @typedef {{from: number, to: number, width: number}} Scale */
/** @typedef {{thread: number, weight: number, rows: number[]}} ThreadSamples */

const BIN_WIDTH = 2;
const TICK_SPACING = 90;

/**
 * The threads that have samples, heaviest first.
 * @param {import("./profile.js").Samples} samples
 */
export function samplesByThread({ thread, weight }) {
  /** @type {ThreadSamples[]} */
  const threads = [];
  for (let i = 0; i < thread.length; i++) {
    const own = (threads[thread[i]] ??= { thread: thread[i], weight: 0, rows: [] });
    own.weight += weight[i];
    own.rows.push(i);
  }
  return threads.filter(Boolean).sort((a, b) => b.weight - a.weight);
}

/** @param {Scale} scale */
export function rulerTicks({ from, to, width }) {
  const least = Math.max(1, ((to - from) * TICK_SPACING) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const ticks = [];
  for (let i = Math.ceil(from / step); i * step < to && ticks.length < width; i++) {
    const tick = el("span", "tick", formatMoment(i * step, step));
    tick.style.left = `${((i * step - from) / (to - from)) * width}px`;
    ticks.push(tick);
  }
  return ticks;
}

/**
 * A thread's weight over time, stacked by the kind of code that was running.
 * @param {HTMLCanvasElement} canvas
 * @param {Scale} scale
 * @param {import("./session.js").Session} session
 * @param {Iterable<number>} rows
 * @param {boolean} isOneThread if so, the full height is one busy processor
 */
export function drawActivity(canvas, { from, to, width }, { profile, samples }, rows, isOneThread) {
  const { kinds, frames } = profile;
  const { time, weight, stack, table } = samples;
  const { periodic, lasting } = samples.kind;
  const count = Math.ceil(width / BIN_WIDTH);
  const binTime = ((to - from) * BIN_WIDTH) / width;
  const bins = new Float64Array(count * kinds.length);
  const sums = new Float64Array(count);
  for (const i of rows) {
    const kind = frames.kind[table.frame[stack[i]]];
    const end = (time[i] + (lasting ? weight[i] : 0) - from) / binTime;
    const start = periodic ? end - weight[i] / binTime : end;
    for (let bin = Math.max(0, Math.floor(start)); bin <= end && bin < count; bin++) {
      const part = periodic ? (Math.min(end, bin + 1) - Math.max(start, bin)) * binTime : weight[i];
      bins[bin * kinds.length + kind] += part;
      sums[bin] += part;
    }
  }
  const height = canvas.parentElement?.clientHeight ?? 0;
  const context = freshContext(canvas, width, height);
  const full = periodic && isOneThread ? binTime : Math.max(...sums);
  const filled = new Float64Array(count);
  kinds.forEach((name, kind) => {
    context.fillStyle = themeValue(name === "other" && !periodic ? "accent" : kindColour(name));
    for (let bin = 0; bin < count; bin++) {
      const part = bins[bin * kinds.length + kind];
      if (!part) continue;
      const barHeight = Math.max(1, Math.min(1, sums[bin] / full) * (height - 2));
      const size = (part / sums[bin]) * barHeight;
      filled[bin] += size;
      context.fillRect(bin * BIN_WIDTH, height - filled[bin], BIN_WIDTH, size);
    }
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scale} scale
 * @param {{time: number, duration: number}[]} intervals
 * @param {string} colour
 */
export function drawIntervals(canvas, { from, to, width }, intervals, colour) {
  const height = canvas.parentElement?.clientHeight ?? 0;
  const context = freshContext(canvas, width, height);
  const pixels = width / (to - from);
  context.fillStyle = themeValue(colour);
  for (const { time, duration } of intervals) {
    context.fillRect((time - from) * pixels, 3, Math.max(1, duration * pixels), height - 6);
  }
}
