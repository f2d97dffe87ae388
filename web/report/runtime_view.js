// The GC pauses and JIT compilations that began in the selection.
import { clipped, el, fill } from "../shared/dom.js";
import { formatMoment, formatTime, plural } from "../shared/format.js";
import { nameLabel } from "../shared/names.js";
import { remember } from "../shared/remember.js";
import { Table } from "../shared/table.js";
import { numberColumn, textColumn } from "../shared/table_columns.js";
import { rangeText } from "./session.js";

/** @typedef {{time: number, duration: number}} Interval */

/**
 * @template {Interval} Row
 * @param {import("./session.js").Session} session
 * @param {string} noun
 * @param {import("../shared/table.js").Column<Row>[]} columns
 */
function intervalPane(session, noun, columns) {
  /** @type {Table<Row>} */
  const table = new Table({
    label: `${noun}s`,
    sort: "duration",
    columns: [
      numberColumn(
        "time",
        "At",
        "88px",
        (row) => row.time,
        (value) => formatMoment(value, 1e6),
      ),
      numberColumn("duration", "Took", "88px", (row) => row.duration, formatTime),
      ...columns,
    ],
    onOpen: ({ time, duration }) =>
      session.state.go({ view: "flame", range: rangeText(time, time + duration + 1) }),
  });
  const heading = el("h2", "pane-head");
  const show = (/** @type {Row[]} */ rows) => {
    const time = rows.reduce((sum, { duration }) => sum + duration, 0);
    fill(heading, plural(rows.length, noun), time > 0 && `, ${formatTime(time)} in all`);
    table.show(rows, { empty: `No ${noun} was recorded in the selection.` });
  };
  return { table, show, element: el("div", "pane", heading, table.element) };
}

/**
 * @param {import("./session.js").Session} session
 * @returns {import("../shared/page.js").View}
 */
export function runtimeView(session) {
  const { names, pauses, compilations } = session.profile;
  /** @type {import("../shared/table.js").Column<import("./profile.js").Pause>[]} */
  const pauseColumns = [
    numberColumn("generation", "Generation", "100px", (row) => row.generation),
    textColumn("reason", "Reason", "minmax(80px, 1fr)", (row) => row.reason),
  ];
  /** @type {import("../shared/table.js").Column<import("./profile.js").Compilation>[]} */
  const compilationColumns = [
    textColumn("name", "Method", "minmax(160px, 1fr)", (row) => names[row.fn], nameLabel),
    textColumn(
      "outcome",
      "Why",
      "100px",
      (row) => row.outcome,
      (value) => clipped(value, "dim"),
    ),
  ];
  const collector = intervalPane(session, "GC pause", pauseColumns);
  const jit = intervalPane(session, "JIT compilation", compilationColumns);
  collector.element.classList.add("picker");
  const show = remember(
    (
      /** @type {import("./costs.js").Filter} */ filter,
      /** @type {Uint8Array | undefined} */ matches,
    ) => {
      const inRange = (/** @type {Interval} */ { time }) => time >= filter.from && time < filter.to;
      collector.show(pauses.filter(inRange));
      jit.show(
        compilations.filter(
          (row) => inRange(row) && filter.threads[row.thread] && (matches?.[row.fn] ?? true),
        ),
      );
    },
  );
  return {
    id: "runtime",
    title: "GC and JIT",
    element: el("div", "split", collector.element, jit.element),
    render: () => show(session.filter, session.matches),
    focus: () => collector.table.element.focus(),
  };
}
