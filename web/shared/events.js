// What each kind of recorded event is called, and how its weights read.
import { formatBytes, formatCount, formatTime } from "./format.js";

/**
 * @typedef {object} EventKind
 * @property {string} title
 * @property {string} measure what the weights add up to
 * @property {(weight: number) => string} format
 * @property {boolean} [periodic] whether a sample stands for a stretch of its thread's time
 * @property {boolean} [lasting] whether that stretch starts at the sample, rather than ends there
 */

/** @type {Record<string, EventKind>} */
export const EVENT_KINDS = {
  cpu: { title: "CPU", measure: "CPU time", format: formatTime, periodic: true },
  wall: {
    title: "Wall clock",
    measure: "wall-clock time",
    format: formatTime,
    periodic: true,
    lasting: true,
  },
  alloc: { title: "Allocations", measure: "allocated", format: formatBytes },
  locks: { title: "Locks", measure: "waiting for locks", format: formatTime },
  exceptions: { title: "Exceptions", measure: "thrown", format: formatCount },
};

/** @type {EventKind} */
export const TRACED_TIME = { title: "Traced", measure: "traced time", format: formatTime };
