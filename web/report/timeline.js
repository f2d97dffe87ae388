// GC pauses, JIT activity and a row for each thread. Dragging selects a range for every view.
import { byId, clipped, el, factList, fill } from "../shared/dom.js";
import { formatMoment, formatTime } from "../shared/format.js";
import { nameHeading } from "../shared/names.js";
import { remember } from "../shared/remember.js";
import { toggleIndex } from "../shared/state.js";
import { hideTooltip, showTooltip } from "../shared/tooltip.js";
import { parseRange, rangeText } from "./session.js";
import { drawActivity, drawIntervals, rulerTicks, samplesByThread } from "./tracks.js";

/** @typedef {import("./tracks.js").Scale} Scale */
/** @typedef {{row: HTMLElement, draw: (scale: Scale) => void, drawn?: Scale}} Track */

const SHORTEST_DRAG = 3;
const GRIP_WIDTH = 5;

export class Timeline {
  /** @type {Track[]} */
  #tracks = [];
  /** @type {{anchor: number, startX: number} | undefined} */
  #drag;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.session = session;
    this.ruler = el("div", "lane ruler");
    this.pinned = el("div");
    this.threads = el("div", "threads");
    this.band = el("div", "band");
    this.overlay = el("div", "overlay", this.band);
    this.toggle = el(
      "button",
      { className: "track-name", title: "Show or hide the timeline (t)" },
      el("span", "twisty"),
      session.profile.info.hasCalls ? "Threads" : "Timeline",
    );
    this.toggle.onclick = () => session.state.toggle("compact");
    const element = byId("timeline");
    element.append(
      el("div", "track", this.toggle, this.ruler),
      this.pinned,
      this.threads,
      this.overlay,
    );
    element.classList.toggle("timeless", session.profile.info.hasCalls);
    this.threads.onscroll = () => this.#drawTracks();
    if (!session.profile.info.hasCalls) this.#listen(element);
    new ResizeObserver(() => this.render()).observe(this.threads);
    addEventListener("themechange", () => {
      for (const track of this.#tracks) track.drawn = undefined;
      this.#drawTracks();
    });
  }

  /** @param {HTMLElement} element */
  #listen(element) {
    element.tabIndex = 0;
    element.onkeydown = (event) => this.#press(event);
    element.onpointerdown = (event) => {
      if (event.button || !(event.target instanceof Element) || !event.target.closest(".lane"))
        return;
      const range = parseRange(this.session.state.values.range);
      const time = this.#timeAt(event);
      const near = (/** @type {number} */ edge) =>
        Math.abs(this.#xOf(edge) - this.#xOf(time)) < GRIP_WIDTH;
      const anchor =
        range && near(range.from) ? range.to : range && near(range.to) ? range.from : time;
      this.#drag = { anchor, startX: event.clientX };
      element.setPointerCapture(event.pointerId);
      hideTooltip();
    };
    element.onpointermove = (event) => this.#drag && this.#showBand(this.#dragged(event));
    element.onpointerup = (event) => {
      if (!this.#drag) return;
      const range = this.#dragged(event);
      this.#drag = undefined;
      this.session.state.go({ range: range ? rangeText(range.from, range.to) : "" });
    };
    element.onpointercancel = () => {
      this.#drag = undefined;
      this.render();
    };
  }

  #scaleOf = remember(
    (/** @type {string} */ shown, /** @type {number} */ end, /** @type {number} */ width) => {
      const scale = { from: 0, to: end, ...parseRange(shown), width: Math.max(1, width) };
      fill(this.ruler, ...(this.session.profile.info.hasCalls ? [] : rulerTicks(scale)));
      return scale;
    },
  );

  get #scale() {
    return this.#scaleOf(
      this.session.state.values.window,
      this.session.samples.end,
      this.ruler.clientWidth,
    );
  }

  /** @param {number} time */
  #xOf(time) {
    const { from, to, width } = this.#scale;
    return ((time - from) / (to - from)) * width;
  }

  /** @param {MouseEvent} event */
  #timeAt({ clientX }) {
    const { from, to, width } = this.#scale;
    const share = (clientX - this.ruler.getBoundingClientRect().left) / width;
    return from + Math.min(1, Math.max(0, share)) * (to - from);
  }

  /** @param {MouseEvent} event */
  #dragged(event) {
    if (!this.#drag || Math.abs(event.clientX - this.#drag.startX) < SHORTEST_DRAG)
      return undefined;
    const ends = [this.#drag.anchor, this.#timeAt(event)];
    return { from: Math.min(...ends), to: Math.max(...ends) };
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const direction = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (!direction || event.altKey || event.metaKey) return;
    const whole = this.#scale;
    const step = (whole.to - whole.from) / 20;
    const { from, to } = parseRange(this.session.state.values.range) ?? {
      from: whole.from - step,
      to: whole.from,
    };
    const start = event.shiftKey ? from : Math.min(whole.to - (to - from), from + direction * step);
    const length = Math.max(step, to - from + (event.shiftKey ? direction * step : 0));
    const first = Math.max(whole.from, start);
    this.session.state.adjust({ range: rangeText(first, Math.min(whole.to, first + length)) });
    event.preventDefault();
  }

  /** @param {{from: number, to: number} | undefined} range */
  #showBand(range) {
    this.overlay.hidden = !range;
    if (!range) return;
    this.overlay.style.width = `${this.#scale.width}px`;
    this.band.style.left = `${this.#xOf(range.from)}px`;
    this.band.style.width = `${this.#xOf(range.to) - this.#xOf(range.from)}px`;
    fill(this.band, el("span", "", formatTime(range.to - range.from)));
  }

  /**
   * @template {{time: number, duration: number}} Interval
   * @param {string} title
   * @param {string} colour
   * @param {Interval[]} intervals
   * @param {(interval: Interval) => string} name
   * @returns {Track[]}
   */
  #intervalTrack(title, colour, intervals, name) {
    if (!intervals.length) return [];
    const canvas = el("canvas", { onmouseleave: hideTooltip });
    canvas.onmousemove = (event) => {
      const { from, to, width } = this.#scale;
      const slack = (2 * (to - from)) / width;
      const at = this.#timeAt(event);
      const near = intervals.filter(
        ({ time, duration }) => time - slack <= at && at <= time + duration + slack,
      );
      const [longest] = near.sort((a, b) => b.duration - a.duration);
      if (!longest) return hideTooltip();
      const facts = factList([
        ["At", formatMoment(longest.time, 1e6)],
        ["Took", formatTime(longest.duration)],
      ]);
      showTooltip(event, nameHeading(name(longest)), facts);
    };
    const sum = intervals.reduce((time, { duration }) => time + duration, 0);
    const label = el(
      "span",
      "track-name",
      clipped(title),
      el("span", "dim figure", formatTime(sum)),
    );
    const row = el("div", "track thin", label, el("div", "lane", canvas));
    return [{ row, draw: (scale) => drawIntervals(canvas, scale, intervals, colour) }];
  }

  /**
   * @param {import("./tracks.js").ThreadSamples} own
   * @returns {Track}
   */
  #threadTrack({ thread, weight, rows }) {
    const { profile, state, samples } = this.session;
    const { name, tid, pid, process } = profile.threads[thread];
    const title = `${name}: thread ${tid} of ${process} (${pid})\nClick to show only this thread; Ctrl+click adds it`;
    const label = el(
      "button",
      { className: "track-name", title, value: String(thread) },
      el("span", "clipped", name),
      !name.endsWith(String(tid)) && el("span", "dim", String(tid)),
      el("span", "dim figure", samples.kind.format(weight)),
    );
    label.onclick = ({ ctrlKey, metaKey, shiftKey }) => {
      const { threads } = state.values;
      const keepsOthers = ctrlKey || metaKey || shiftKey || threads === label.value;
      state.go({ threads: toggleIndex(keepsOthers ? threads : "", thread) });
    };
    const canvas = el("canvas");
    const row = el("div", "track", label, el("div", "lane", canvas));
    return { row, draw: (scale) => drawActivity(canvas, scale, this.session, rows, true) };
  }

  /**
   * @param {import("./tracks.js").ThreadSamples[]} threads
   * @returns {Track[]}
   */
  #overviewTrack(threads) {
    const { samples, profile } = this.session;
    if (threads.length < 2 || profile.info.hasCalls) return [];
    const sum = samples.kind.format(threads.reduce((all, { weight }) => all + weight, 0));
    const label = el(
      "span",
      "track-name",
      clipped(`All ${threads.length} threads`),
      el("span", "dim figure", sum),
    );
    const canvas = el("canvas");
    const row = el("div", "track tall", label, el("div", "lane", canvas));
    return [
      {
        row,
        draw: (scale) => drawActivity(canvas, scale, this.session, samples.time.keys(), false),
      },
    ];
  }

  #build = remember((/** @type {import("./profile.js").Samples} */ samples) => {
    const { pauses, compilations, names } = this.session.profile;
    const byThread = samplesByThread(samples);
    const pinned = [
      ...this.#overviewTrack(byThread),
      ...this.#intervalTrack(
        "GC pauses",
        "gc",
        pauses,
        (pause) => `Generation ${pause.generation}: ${pause.reason}`,
      ),
      ...this.#intervalTrack("JIT", "jit", compilations, ({ fn }) => names[fn]),
    ];
    const threads = byThread.map((own) => this.#threadTrack(own));
    fill(this.pinned, ...pinned.map(({ row }) => row));
    fill(this.threads);
    for (const { row } of threads) this.threads.append(row);
    this.threads.style.setProperty("--count", String(threads.length));
    this.#tracks = [...pinned, ...threads];
  });

  #drawTracks() {
    const scale = this.#scale;
    const { top, bottom } = this.threads.getBoundingClientRect();
    const due = this.#tracks.filter(({ row, drawn }) => {
      if (drawn === scale || !row.offsetHeight) return false;
      const box = row.getBoundingClientRect();
      return row.parentNode === this.pinned || (box.bottom >= top && box.top <= bottom);
    });
    for (const track of due) {
      track.draw(scale);
      track.drawn = scale;
    }
  }

  render() {
    const { state, samples, filter } = this.session;
    this.#build(samples);
    this.pinned.hidden = this.threads.hidden = Boolean(state.values.compact);
    this.toggle.ariaExpanded = String(!state.values.compact);
    for (const label of this.threads.querySelectorAll("button")) {
      const included = Boolean(filter.threads[Number(label.value)]);
      label.ariaPressed = String(included && state.values.threads !== "");
      label.parentElement?.classList.toggle("excluded", !included);
    }
    this.#showBand(parseRange(state.values.range));
    this.#drawTracks();
  }
}
