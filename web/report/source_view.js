// A function's file with each line's cost; or without lines, its IL offsets and the reason.
import { clippedAtStart, el, fill, withBar } from "../shared/dom.js";
import { formatShare } from "../shared/format.js";
import { Listing, splitLines } from "../shared/listing.js";
import { remember } from "../shared/remember.js";
import { Table } from "../shared/table.js";
import { functionColumn, matchingFunctions, weightColumn } from "./columns.js";
import { costsByKey } from "./costs.js";

/** @typedef {import("./costs.js").Cost} Cost */
/** @typedef {import("./costs.js").Costs} Costs */

/**
 * Costs by line or IL offset, heaviest first.
 * @param {import("./profile.js").Profile} profile
 * @param {Costs} costs
 * @param {(frame: number) => boolean} isWanted
 */
function costsByPlace({ frames }, costs, isWanted) {
  const keys = new Map([[0, 0]]);
  const keyOfFrame = frames.place.map((place, frame) => {
    if (!isWanted(frame)) return 0;
    if (!keys.has(place)) keys.set(place, keys.size);
    return keys.get(place) ?? 0;
  });
  const places = [...keys.keys()];
  return costsByKey(costs, keyOfFrame, keys.size)
    .filter(({ key }) => key)
    .map((row) => ({ ...row, key: places[row.key] }));
}

export class SourceView {
  id = "source";
  title = "Source";
  /** @type {number[]} the selected function's lines, heaviest first */
  #hotLines = [];
  #hotIndex = 0;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.session = session;
    /** @type {Table<Cost>} */
    this.table = new Table({
      label: "Functions to show",
      ordered: true,
      columns: [weightColumn(session, "Self", (row) => row.self), functionColumn(session)],
      onSelect: (row) => session.select(row.key),
      onOpen: () => this.listing.element.focus(),
    });
    this.heading = el("div", "pane-head");
    this.listing = new Listing(["Total", "Self"], "124px 124px");
    this.table.element.classList.add("picker");
    this.element = el(
      "div",
      "split",
      this.table.element,
      el("div", "pane", this.heading, this.listing.element),
    );
  }

  // Functions with source text come first, as those are the ones that a user can act on.
  #rows = remember(
    (/** @type {Cost[]} */ functions, /** @type {Uint8Array | undefined} */ matches) => {
      const { frames, files } = this.session.profile;
      const hasText = new Set(frames.fn.filter((_, frame) => files[frames.file[frame]].text));
      const rank = (/** @type {Cost} */ { key }) => Number(hasText.has(key));
      return matchingFunctions(functions, matches).toSorted((a, b) => rank(b) - rank(a));
    },
  );

  #showFunction = remember((/** @type {Costs} */ costs, /** @type {number} */ fn) => {
    const { profile } = this.session;
    const { frames, files } = profile;
    const fileOfFrame = frames.file.map((file, frame) => (frames.fn[frame] === fn ? file : 0));
    const file = costsByKey(costs, fileOfFrame, files.length).find(({ key }) => key)?.key ?? 0;
    const own = costsByPlace(
      profile,
      costs,
      (frame) => frames.fn[frame] === fn && frames.file[frame] === file,
    );
    const { path, text, problem } = files[file];
    const module = profile.modules[profile.moduleOf[fn]];
    const reason = file
      ? text === undefined && `The text of this file is not here: ${problem}`
      : `This function has no source lines${module.missing ? `: ${module.missing}` : "."}`;
    fill(
      this.heading,
      clippedAtStart(path || module.name || profile.names[fn], "strong"),
      reason && el("p", "dim", reason),
    );
    const hex = (/** @type {number} */ key) => `IL_${(key - 1).toString(16).padStart(4, "0")}`;
    const bare = own.map(({ key }) => ({ key, text: "", label: file ? String(key) : hex(key) }));
    const shown = text ? costsByPlace(profile, costs, (frame) => frames.file[frame] === file) : own;
    this.listing.show(
      text ? splitLines(text) : bare.sort((a, b) => a.key - b.key),
      this.#notes(shown),
    );
    this.#hotLines = own.toSorted((a, b) => b.total - a.total).map(({ key }) => key);
    this.#hotIndex = 0;
    this.step(0);
  });

  /** @param {Cost[]} lines */
  #notes(lines) {
    const { costs, samples } = this.session;
    const most = lines.reduce((best, { total }) => Math.max(best, total), 0);
    const figure = (/** @type {number} */ weight, className = "") =>
      weight > 0 &&
      el(
        "span",
        "amount",
        el("span", "dim", samples.kind.format(weight)),
        withBar(formatShare(weight, costs.whole), weight / most, className),
      );
    return new Map(
      lines.map(({ key, self, total }) => [
        key,
        {
          cells: [figure(total, "total"), figure(self, "self")],
          className: total >= most / 10 ? "hot" : "",
        },
      ]),
    );
  }

  /** @param {number} direction through the function's lines, from the heaviest down */
  step(direction) {
    const count = this.#hotLines.length;
    this.#hotIndex = (this.#hotIndex + direction + count) % count || 0;
    this.listing.reveal(this.#hotLines[this.#hotIndex]);
  }

  render() {
    const { session } = this;
    const rows = this.#rows(session.functions, session.matches);
    const fn = session.functionIn("fn") || (rows[0] ?? session.functions[0])?.key;
    const empty = `No function matches “${session.state.values.search}”.`;
    this.table.show(rows, { empty, isSelected: ({ key }) => key === fn });
    if (fn) this.#showFunction(session.costs, fn);
  }

  focus() {
    this.table.element.focus();
  }
}
