// Each module's cost, what became of its precompiled code, and how much of it has lines.
import { el, factList, fill } from "../shared/dom.js";
import { formatShare } from "../shared/format.js";
import { viewOf } from "../shared/page.js";
import { remember } from "../shared/remember.js";
import { searchMatcher } from "../shared/search.js";
import { toggleIndex } from "../shared/state.js";
import { Table } from "../shared/table.js";
import { textColumn } from "../shared/table_columns.js";
import { weightColumn } from "./columns.js";
import { costsByKey } from "./costs.js";

/** @typedef {import("./profile.js").Module & {key: number, self: number, total: number, symbols: string}} ModuleRow */

/**
 * @param {import("./profile.js").Profile} profile
 * @param {import("./costs.js").Costs} costs
 * @param {string} search
 * @returns {ModuleRow[]}
 */
function moduleRows({ modules, frames, moduleOf, modulesWithUnnamed }, costs, search) {
  const moduleOfFrame = frames.fn.map((fn) => moduleOf[fn]);
  const byModule = (/** @type {Int32Array} */ keys) =>
    new Map(costsByKey(costs, keys, modules.length).map((row) => [row.key, row]));
  const all = byModule(moduleOfFrame);
  const withLines = byModule(
    moduleOfFrame.map((module, frame) => (frames.file[frame] ? module : 0)),
  );
  const matches = searchMatcher(search);
  return modules
    .map((module, key) => {
      const { self = 0, total = 0 } = all.get(key) ?? {};
      const lines = withLines.get(key);
      const share = lines && self ? ` for ${formatShare(lines.self, self)}` : "";
      const without = modulesWithUnnamed.has(key) ? "names missing" : "no lines";
      const symbols = !total || module.kind === "label" ? "" : lines ? `lines${share}` : without;
      return { ...module, key, self, total, symbols };
    })
    .filter(({ key, name, path }) => key && (matches(name) || matches(path)));
}

/** @param {ModuleRow} row */
function imageVerdict({ kind, image }) {
  return kind === "managed" ? image : "";
}

/** @param {import("./session.js").Session} session */
export function modulesView(session) {
  const { state, profile } = session;
  const flip = (/** @type {ModuleRow} */ { key }) =>
    state.go({ flip: toggleIndex(state.values.flip, key) });
  const checkbox = (/** @type {ModuleRow} */ row) =>
    el("input", {
      type: "checkbox",
      tabIndex: -1,
      ariaLabel: "My code",
      checked: session.myModules[row.key],
      onchange: () => flip(row),
    });
  /** @type {Table<ModuleRow>} */
  const table = new Table({
    label: "Modules",
    sort: "self",
    columns: [
      weightColumn(session, "Self", (row) => row.self),
      weightColumn(session, "Total", (row) => row.total),
      textColumn("name", "Module", "minmax(140px, 1fr)", (row) => row.name),
      textColumn(
        "image",
        "Native image",
        "106px",
        imageVerdict,
        (verdict) => verdict && el("span", `tag ${verdict}`, verdict),
      ),
      textColumn("symbols", "Symbols", "120px", (row) => row.symbols),
      {
        key: "mine",
        title: "My code",
        hint: "What “Just my code” keeps (Enter)",
        width: "72px",
        cell: checkbox,
      },
    ],
    onSelect: ({ key }) => state.adjust({ module: String(key) }),
    onOpen: flip,
  });
  const side = el("aside", "pane side pane-head");
  // The checkboxes are part of the rows, so a change to them needs new rows.
  const rowsOf = remember(moduleRows);
  const withBoxes = remember((/** @type {[ModuleRow[], boolean[]]} */ ...[rows]) => [...rows]);
  const render = () => {
    const { search, module } = state.values;
    const rows = withBoxes(rowsOf(profile, session.costs, search), session.myModules);
    const isSelected = (/** @type {ModuleRow} */ { key }) => String(key) === module;
    table.show(rows, { empty: `No module matches “${search}”.`, isSelected });
    const row = rows.find(isSelected) ?? table.rows[0];
    side.hidden = !row;
    if (!row) return;
    fill(
      side,
      el("h2", "full-name", row.name),
      factList([
        ["Path", row.path],
        ["Version", row.version],
        ["Native image", imageVerdict(row)],
        ["Reason", row.reason],
        ["Remedy", row.remedy],
        ["Symbols", row.symbols],
        ["Missing", row.missing],
        [
          "To look for them",
          (row.missing || profile.modulesWithUnnamed.has(row.key)) && "clrlens symbols fetch FILE",
        ],
      ]),
    );
  };
  return viewOf("modules", "Modules", table, render, side);
}
