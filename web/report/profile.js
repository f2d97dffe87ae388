// The recording, as src/views/html/report_page.c writes it. Row 0 of each table is blank.
import { EVENT_KINDS, TRACED_TIME } from "../shared/events.js";
import { StackTable } from "../shared/stacks.js";

/**
 * @typedef {object} ProfileDocument
 * @property {{program: string, source: string, platform: string, event: string, startMs: number,
 *   duration: number, period: number, droppedSamples: number, droppedEvents: number,
 *   hasCalls: boolean, complete: boolean, damage: string, partial: boolean}} info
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

    this.names = ["all", ...data.functions.slice(1)];
    const moduleOf = [...payload.indexes("function.module")];
    const fn = [...payload.indexes("frame.function")];
    const kind = [...payload.indexes("frame.kind")];
    // Frames of the page's own making, each with a function, stand for code that is folded away.
    /** @type {(name: string, module: number, codeKind: number) => number} */
    const addFrame = (name, module, codeKind) => {
      moduleOf.push(module);
      kind.push(codeKind);
      return fn.push(this.names.push(name) - 1) - 1;
    };
    const isUnnamed = this.names.map((name) => /\+0x[0-9a-f]+$/.test(name));
    /** @type {Map<number, number>} */
    const groups = new Map();
    /** For each frame with only an address, the frame for all such code of its module and kind. */
    this.groupOfFrame = Int32Array.from([...fn], (each, frame) => {
      if (!isUnnamed[each]) return 0;
      const module = moduleOf[each];
      const key = module * data.kinds.length + kind[frame];
      const name = `[${data.kinds[kind[frame]]} code in ${data.modules[module].name}]`;
      if (!groups.has(key)) groups.set(key, addFrame(name, module, kind[frame]));
      return groups.get(key) ?? 0;
    });
    this.modulesWithUnnamed = new Set([...groups.values()].map((frame) => moduleOf[fn[frame]]));
    this.hasUnnamed = groups.size > 0;
    this.externalFrame = addFrame("[external code]", 0, data.kinds.indexOf("other"));
    const padded = (/** @type {string} */ name) => {
      const values = new Int32Array(fn.length);
      values.set(payload.indexes(name));
      return values;
    };
    this.moduleOf = Int32Array.from(moduleOf);
    this.frames = {
      fn: Int32Array.from(fn),
      kind: Int32Array.from(kind),
      file: padded("frame.file"),
      place: padded("frame.place"),
    };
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
      hasCalls: info.hasCalls,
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
