// The recording, as src/views/html/report_page.c writes it. Row 0 of each table is blank.
import { EVENT_KINDS, TRACED_TIME } from "../shared/events.js";
import { StackTable } from "../shared/stacks.js";

/**
 * @typedef {object} ProfileDocument
 * @property {{program: string, source: string, platform: string, event: string, startMs: number,
 *   duration: number, period: number, droppedSamples: number, droppedEvents: number,
 *   hasCalls: boolean, complete: boolean, partial: boolean}} info
 * @property {{name: string, tid: number, pid: number, process: string, runtime: string}[]} threads
 * @property {Pause[]} pauses
 * @property {Compilation[]} compilations
 * @property {string[]} kinds
 * @property {Module[]} modules
 * @property {string[]} functions
 * @property {{path: string, text?: string, problem?: string}[]} files
 * @property {{name: string, findings: Finding[]}[]} events
 */
/** @typedef {{time: number, duration: number, generation: number, reason: string}} Pause */
/** @typedef {{time: number, duration: number, thread: number, fn: number, outcome: string}} Compilation */
/** @typedef {{title: string, evidence: string, advice: string, fn: number, module: number}} Finding */
/**
 * @typedef {{name: string, path: string, version: string, kind: string, image: string,
 *   reason: string, remedy: string, missing: string}} Module
 */
/** @typedef {ReturnType<Profile["readSamples"]>} Samples */

export class Profile {
  /** @param {import("../shared/payload.js").Payload} payload */
  constructor(payload) {
    /** @type {ProfileDocument} */
    const data = payload.document;
    this.payload = payload;
    this.info = data.info;
    this.threads = data.threads;
    this.pauses = data.pauses;
    this.compilations = data.compilations;
    this.kinds = data.kinds;
    this.modules = data.modules;
    this.files = data.files;
    this.events = data.events;

    // One more function and frame stand for all that "just my code" folds away.
    const extended = (/** @type {string} */ name, last = 0) =>
      Int32Array.from([...payload.indexes(name), last]);
    this.names = ["all", ...data.functions.slice(1), "[external code]"];
    this.moduleOf = extended("function.module");
    this.frames = {
      fn: extended("frame.function", data.functions.length),
      kind: extended("frame.kind", data.kinds.indexOf("other")),
      file: extended("frame.file"),
      place: extended("frame.place"),
    };
    this.externalFrame = this.frames.fn.length - 1;
  }

  /** @param {string} event */
  readSamples(event) {
    const { payload, info } = this;
    const time = payload.amounts(`${event}.step`);
    let end = info.duration;
    for (let i = 0, now = 0; i < time.length; i++) {
      const distance = Math.floor(time[i] / 2);
      now += time[i] === 2 * distance ? distance : -distance;
      time[i] = now;
      if (now >= end) end = now + 1;
    }
    return {
      event,
      kind: info.hasCalls ? TRACED_TIME : EVENT_KINDS[event],
      table: StackTable.read(payload, event, this.frames.fn),
      end: Math.max(end, 1),
      time,
      weight: payload.amounts(`${event}.weight`),
      count: payload.amounts(`${event}.count`),
      thread: payload.indexes(`${event}.thread`),
      stack: payload.indexes(`${event}.stack`),
    };
  }

  /** @param {number} fn */
  moduleName(fn) {
    return this.modules[this.moduleOf[fn]].name;
  }
}
