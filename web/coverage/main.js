import { button, byId, clipped, el, fill } from "../shared/dom.js";
import { formatCount, formatDate, plural } from "../shared/format.js";
import { nameLabel } from "../shared/names.js";
import { runViews, setHeading, startPage, toggleButton, viewOf } from "../shared/page.js";
import { remember } from "../shared/remember.js";
import { searchMatcher } from "../shared/search.js";
import { UrlState } from "../shared/state.js";
import { Table } from "../shared/table.js";
import { numberColumn, textColumn } from "../shared/table_columns.js";
import { FilesView } from "./files_view.js";
import { formatRate, formatRatio, hasGaps, meter, ratioColumn } from "./model.js";

/** @typedef {import("./model.js").Covered} Covered */
/** @typedef {import("./model.js").CoveredMethod} CoveredMethod */
/** @template Row @typedef {import("../shared/table.js").Column<Row>} Column */

const state = new UrlState({ view: "files", search: "", gaps: "", file: "", line: "", theme: "" });
/** @typedef {typeof state} CoverageState */

/**
 * @template {Covered} Row
 * @param {Row[]} rows
 * @returns {() => Row[]} those that the search and the "gaps" switch let through
 */
function filteredRows(rows) {
  const filter = remember((/** @type {string} */ search, /** @type {string} */ gaps) => {
    const matches = searchMatcher(search);
    return rows.filter((row) => matches(row.name) && (!gaps || hasGaps(row)));
  });
  return () => filter(state.values.search, state.values.gaps);
}

/**
 * @template {Covered} Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => CoveredMethod | undefined} firstMethod where a click leads
 */
function listView(title, rows, columns, firstMethod) {
  const missed = (/** @type {Row} */ { lines }) => lines[1] - lines[0];
  /** @type {Table<Row>} */
  const table = new Table({
    label: title,
    sort: "missed",
    columns: [
      textColumn("name", "Name", "minmax(200px, 3fr)", (row) => row.name, nameLabel),
      numberColumn("missed", "Missed lines", "110px", missed, formatCount),
      ratioColumn("lines"),
      ratioColumn("branches"),
      ...columns,
    ],
    opensOnClick: true,
    onOpen: (row) => {
      const method = firstMethod(row);
      if (method)
        state.go({
          view: "files",
          search: "",
          file: String(method.file),
          line: String(method.line),
        });
    },
  });
  const visible = filteredRows(rows);
  const render = () => table.show(visible(), { empty: "Nothing matches the filters." });
  return viewOf(title.toLowerCase().replace(" ", "-"), title, table, render);
}

/** @typedef {Covered & {why: string, method?: CoveredMethod}} Unmeasured */

/**
 * @param {CoveredMethod[]} methods
 * @param {string[]} copied the names of F# methods, which are among `methods` only if they ran
 * @returns {Unmeasured[]}
 */
function unmeasuredRows(methods, copied) {
  const byName = new Map(methods.map((method) => [method.name, method]));
  const why = "F# may have copied it into its callers";
  /** @type {import("./model.js").Totals} */
  const nothing = { lines: [0, 0], branches: [0, 0], methods: [0, 0] };
  return [
    ...methods
      .filter(({ notRewritten }) => notRewritten)
      .map((method) => ({ ...method, why: method.notRewritten, method })),
    ...copied.map((name) => ({ ...nothing, name, why, method: byName.get(name) })),
  ];
}

startPage((payload) => {
  /** @type {import("./model.js").Coverage} */
  const coverage = payload.document;
  const { modules, files } = coverage;
  const classes = modules.flatMap((module) => module.classes);
  const methods = classes.flatMap(({ name, members }) =>
    members.map((method) => ({ ...method, name: `${name}.${method.name}` })),
  );
  const unmeasured = unmeasuredRows(methods, coverage.notMeasured);
  setHeading(
    `Coverage of ${modules.length === 1 ? modules[0].name : plural(modules.length, "module")}`,
    [plural(files.length, "file"), formatDate(coverage.unixSeconds * 1000)],
  );
  fill(
    byId("summary"),
    .../** @type {const} */ (["lines", "branches", "methods"]).map((key) =>
      el(
        "div",
        { id: key },
        el("strong", "", formatRate(coverage[key])),
        el("span", "dim", ` ${formatRatio(coverage[key])} ${key}`),
        meter(coverage[key]),
      ),
    ),
    coverage.linesNotMeasured > 0 &&
      el("span", "dim", `${plural(coverage.linesNotMeasured, "line")} left out as not measured`),
    unmeasured.length > 0 &&
      button(
        `${plural(unmeasured.length, "method")} could not be measured`,
        "",
        () => state.go({ view: "not-measured" }),
        "link",
      ),
  );
  const filesView = new FilesView(coverage, state, filteredRows(files));
  toggleButton(state, "gaps", "Only with gaps", "Hide what is fully covered (g)", () =>
    state.toggle("gaps"),
  );
  const next = button("Next gap", "The next lines that are not fully covered (n)", () =>
    filesView.step(1),
  );
  byId("options").append(next);
  state.watch(() => (next.hidden = state.values.view !== "files"));
  /** @type {Column<CoveredMethod>} */
  const complexity = numberColumn("complexity", "Complexity", "104px", (row) => row.complexity);
  /** @type {Column<Unmeasured>} */
  const reason = {
    key: "reason",
    title: "Why",
    width: "minmax(200px, 3fr)",
    cell: (row) => clipped(row.why),
  };
  runViews(
    state,
    [
      filesView,
      listView("Modules", modules, [ratioColumn("methods")], (row) => row.classes[0]?.members[0]),
      listView("Classes", classes, [ratioColumn("methods")], (row) => row.members[0]),
      listView("Methods", methods, [complexity], (row) => row),
      ...(unmeasured.length
        ? [listView("Not measured", unmeasured, [reason], (row) => row.method)]
        : []),
    ],
    [
      { key: "↑ ↓", help: "Move through a table; Enter opens the row" },
      {
        key: "n",
        label: "n p",
        help: "The next or previous gap in the file",
        run: () => filesView.step(1),
      },
      { key: "p", help: "", run: () => filesView.step(-1) },
      { key: "g", help: "Hide what is fully covered", run: () => state.toggle("gaps") },
    ],
  );
});
