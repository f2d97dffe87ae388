// The profile as the user's choices shape it. Each step is redone only when its inputs change.
import { remember } from "../shared/remember.js";
import { matchingNames } from "../shared/search.js";
import { parseIndexes, UrlState } from "../shared/state.js";
import { CallTree } from "../shared/tree.js";
import { costsByKey, costsByKind, weighStacks } from "./costs.js";
import { groupUnnamed, keepMyCode, looksLikeMine } from "./fold.js";

/** @typedef {import("./costs.js").Costs} Costs */

const REPORT_DEFAULTS = {
  view: "flame",
  event: "",
  range: "", // nanoseconds, as "100-200"
  window: "", // the part of the timeline in view
  threads: "",
  search: "",
  invert: "",
  mine: "",
  addresses: "",
  flip: "", // modules whose "my code" guess is reversed
  focus: "",
  zoom: "",
  fn: "",
  module: "",
  sort: "",
  compact: "",
  theme: "",
};

/** @param {string} text */
export function parseRange(text) {
  const [, from, to] = (/^(\d+)-(\d+)$/.exec(text) ?? []).map(Number);
  return from < to ? { from, to } : undefined;
}

/**
 * @param {number} from
 * @param {number} to
 */
export function rangeText(from, to) {
  return `${Math.max(0, Math.round(from))}-${Math.round(to)}`;
}

export class Session {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.state = new UrlState({ ...REPORT_DEFAULTS, event: profile.info.event });
  }

  #samples = remember((/** @type {string} */ event) => this.profile.readSamples(event));

  #filter = remember((/** @type {string} */ range, /** @type {string} */ chosen) => {
    const threads = new Uint8Array(this.profile.threads.length).fill(chosen ? 0 : 1);
    for (const thread of parseIndexes(chosen)) threads[thread] = 1;
    return { from: 0, to: Infinity, ...parseRange(range), threads };
  });

  #myModules = remember((/** @type {string} */ flip) => {
    const flipped = parseIndexes(flip);
    return this.profile.modules.map((module, i) => looksLikeMine(module) !== flipped.includes(i));
  });

  #grouped = remember(
    (/** @type {import("./costs.js").StackTable} */ table, /** @type {string} */ addresses) =>
      addresses || !this.profile.hasUnnamed ? { table } : groupUnnamed(this.profile, table),
  );

  #folded = remember(keepMyCode);
  #costs = remember(weighStacks);
  #functions = remember(costsByKey);
  #kinds = remember(costsByKind);
  #matches = remember(matchingNames);
  #tree = remember(
    (/** @type {Costs} */ costs, /** @type {boolean} */ inverted, /** @type {number} */ focus) =>
      new CallTree(costs, inverted, focus),
  );

  get event() {
    const { events, info } = this.profile;
    const named = (/** @type {string} */ name) => events.find((each) => each.name === name);
    return named(this.state.values.event) ?? named(info.event) ?? events[0];
  }

  get samples() {
    return this.#samples(this.event.name);
  }

  get filter() {
    return this.#filter(this.state.values.range, this.state.values.threads);
  }

  get myModules() {
    return this.#myModules(this.state.values.flip);
  }

  get costs() {
    const { addresses, mine } = this.state.values;
    const grouped = this.#grouped(this.samples.table, addresses);
    const stacks = mine ? this.#folded(this.profile, grouped, this.myModules) : grouped;
    return this.#costs(this.samples, this.filter, stacks);
  }

  /** Heaviest first. */
  get functions() {
    return this.#functions(this.costs, this.profile.frames.fn, this.profile.names.length);
  }

  get kinds() {
    return this.#kinds(this.profile, this.costs);
  }

  /** By function, while there is a search. */
  get matches() {
    return this.#matches(this.profile.names, this.state.values.search);
  }

  get tree() {
    return this.#tree(this.costs, Boolean(this.state.values.invert), this.functionIn("focus"));
  }

  /**
   * @param {"fn" | "focus"} key
   * @returns {number} 0 for none
   */
  functionIn(key) {
    const [fn] = parseIndexes(this.state.values[key]);
    return fn < this.profile.names.length ? fn : 0;
  }

  /** @param {number} fn */
  select(fn) {
    this.state.adjust({ fn: fn ? String(fn) : "" });
  }

  /**
   * @param {string} view
   * @param {number} fn
   */
  open(view, fn) {
    const hidden = this.matches && !this.matches[fn];
    this.state.go({ view, fn: String(fn), ...(hidden && { search: "" }) });
  }

  /** @param {number} fn becomes the root of the flame graph and the call tree */
  focusOn(fn) {
    const view = this.state.values.view === "tree" ? "tree" : "flame";
    if (fn) this.state.go({ view, focus: String(fn), zoom: "" });
  }
}
