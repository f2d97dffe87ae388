// The GC pauses and JIT compilations that began in the selection.
import { clipped, el, fill } from "../shared/dom.js";
import { formatMoment, formatTime, plural } from "../shared/format.js";
import { nameLabel } from "../shared/names.js";
import { remember } from "../shared/remember.js";
import { Table } from "../shared/table.js";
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
      {
        key: "time",
        title: "At",
        width: "88px",
        numeric: true,
        value: (row) => row.time,
        cell: (row) => formatMoment(row.time, 1e6),
      },
      {
        key: "duration",
        title: "Took",
        width: "88px",
        numeric: true,
        value: (row) => row.duration,
        cell: (row) => formatTime(row.duration),
      },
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
    {
      key: "generation",
      title: "Generation",
      width: "100px",
      numeric: true,
      value: (row) => row.generation,
      cell: (row) => String(row.generation),
    },
    {
      key: "reason",
      title: "Reason",
      width: "minmax(80px, 1fr)",
      value: (row) => row.reason,
      cell: (row) => clipped(row.reason),
    },
  ];
  /** @type {import("../shared/table.js").Column<import("./profile.js").Compilation>[]} */
  const compilationColumns = [
    {
      key: "name",
      title: "Method",
      width: "minmax(160px, 1fr)",
      value: (row) => names[row.fn],
      cell: (row) => nameLabel(names[row.fn]),
    },
    {
      key: "outcome",
      title: "Why",
      width: "100px",
      value: (row) => row.outcome,
      cell: (row) => clipped(row.outcome, "dim"),
    },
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
