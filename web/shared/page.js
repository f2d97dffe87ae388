// What all pages have in common: loading, the header, themes, search, tabs and keys.
import { byId, el, fill } from "./dom.js";
import { Payload } from "./payload.js";
import { hideTooltip } from "./tooltip.js";

/** @typedef {{view: string, search: string, theme: string}} CommonValues */
/** @typedef {Pick<import("./state.js").UrlState<CommonValues>, "values" | "go" | "adjust" | "watch">} CommonState */
/** @typedef {{id: string, title: string, element: HTMLElement, render: () => void, focus: () => void}} View */
/** @typedef {{key: string, label?: string, help: string, run?: () => void}} Shortcut */

/** @param {(payload: Payload) => void} build */
export async function startPage(build) {
  try {
    const payload = await Payload.read();
    byId("loading").hidden = true;
    byId("page").hidden = false;
    build(payload);
    performance.mark("usable");
    document.body.dataset.ready = "true";
  } catch (error) {
    byId("page").hidden = true;
    byId("loading").hidden = false;
    fill(byId("loading"), `This page cannot be shown. The file may be damaged. (${error})`);
    throw error;
  }
}

/**
 * @param {string} title
 * @param {(string | false)[]} facts
 */
export function setHeading(title, facts) {
  document.title = `${title} – clrlens`;
  fill(byId("title"), title);
  byId("facts").title = facts.filter(Boolean).join(" · ");
  fill(byId("facts"), byId("facts").title);
}

/**
 * A row of buttons of which one is chosen.
 * @param {HTMLElement} parent
 * @param {{id: string, title: string}[]} choices
 * @param {(id: string) => void} choose
 * @returns {(chosen: string) => void}
 */
export function choiceButtons(parent, choices, choose) {
  const buttons = choices.map(({ id, title }) =>
    el("button", { value: id, onclick: () => choose(id) }, title),
  );
  parent.append(...buttons);
  return (chosen) => {
    for (const each of buttons) each.ariaPressed = String(each.value === chosen);
  };
}

/**
 * @param {CommonState} state
 * @returns {Shortcut}
 */
function connectTheme(state) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (state.values.theme ? state.values.theme === "dark" : prefersDark.matches);
  const run = () => state.adjust({ theme: isDark() ? "light" : "dark" });
  const apply = () => {
    const theme = isDark() ? "dark" : "light";
    if (document.documentElement.dataset.theme === theme) return;
    document.documentElement.dataset.theme = theme;
    fill(byId("theme"), isDark() ? "Light" : "Dark");
    dispatchEvent(new Event("themechange"));
  };
  byId("theme").onclick = run;
  prefersDark.onchange = apply;
  state.watch(apply);
  return { key: "d", help: "Switch between the light and dark themes", run };
}

/**
 * @param {CommonState} state
 * @param {() => void} leave
 * @returns {Shortcut}
 */
function connectSearch(state, leave) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.oninput = () => state.adjust({ search: input.value });
  input.onkeydown = (event) => {
    if (event.key === "Escape") state.adjust({ search: "" });
    if (!["Escape", "Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    leave();
  };
  state.watch(() => {
    if (input.value !== state.values.search) input.value = state.values.search;
  });
  const run = () => {
    input.focus();
    input.select();
  };
  return { key: "/", help: "Search: text with * and ?, or /a regular expression/", run };
}

/** @param {Shortcut[]} shortcuts those with no help are not listed */
function connectKeys(shortcuts) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("help"));
  const open = () => dialog.showModal();
  const all = [...shortcuts, { key: "?", help: "Show these keys", run: open }];
  byId("show-help").onclick = open;
  byId("close-help").onclick = () => dialog.close();
  for (const { key, label, help } of all.filter((each) => each.help)) {
    byId("keys").append(el("dt", "", el("kbd", "", label ?? key)), el("dd", "", help));
  }
  addEventListener("keydown", (event) => {
    const typing = event.target === byId("search") || event.target instanceof HTMLSelectElement;
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (typing || modified || dialog.open || event.defaultPrevented) return;
    const run = all.find(({ key }) => key === event.key)?.run;
    if (!run) return;
    event.preventDefault();
    run();
  });
}

/**
 * A view whose keys go to one table or graph.
 * @param {string} id
 * @param {string} title
 * @param {{element: HTMLElement}} main
 * @param {() => void} render
 * @param {HTMLElement} [side] a pane beside it
 * @returns {View}
 */
export function viewOf(id, title, main, render, side) {
  const element = side ? el("div", "split", main.element, side) : main.element;
  return { id, title, element, render, focus: () => main.element.focus() };
}

/**
 * Shows the view that the state names, now and after each change.
 * @param {CommonState} state
 * @param {View[]} views
 * @param {Shortcut[]} shortcuts
 * @param {() => Node | undefined} [nothingToShow] what to say in place of the view
 */
export function runViews(state, views, shortcuts, nothingToShow) {
  const current = () => views.find(({ id }) => id === state.values.view) ?? views[0];
  const markTab = choiceButtons(byId("tabs"), views, (view) => state.go({ view }));
  const notice = el("div", { id: "nothing", className: "empty", role: "status" });
  byId("views").append(notice, ...views.map(({ element }) => element));
  connectKeys([
    ...views.map(({ id, title }, i) => ({
      key: String(i + 1),
      help: title,
      run: () => state.go({ view: id }),
    })),
    connectSearch(state, () => current().focus()),
    ...shortcuts,
    connectTheme(state),
  ]);
  /** @type {View | undefined} */
  let shown;
  state.watch(() => {
    hideTooltip();
    const message = nothingToShow?.();
    const view = message ? undefined : current();
    markTab(current().id);
    fill(notice, message);
    notice.hidden = !message;
    for (const each of views) {
      each.element.hidden = each !== view;
      each.element.dataset.view = each.id;
    }
    view?.render();
    if (view !== shown && document.activeElement !== byId("search")) view?.focus();
    shown = view;
  });
}

/**
 * Adds a toolbar button that shows whether a value of the state is set.
 * @template {string} Key
 * @param {{values: Record<Key, string>, watch: (listener: () => void) => void}} state
 * @param {Key} key
 * @param {string} text
 * @param {string} title
 * @param {() => void} onclick
 */
export function toggleButton(state, key, text, title, onclick) {
  const toggle = el("button", { id: key, title, onclick }, text);
  byId("options").append(toggle);
  state.watch(() => (toggle.ariaPressed = String(state.values[key] !== "")));
  return toggle;
}

/**
 * Adds the button that inverts the call trees, and returns what its key runs.
 * @param {Pick<import("./state.js").UrlState<{view: string, invert: string, zoom: string}>, "values" | "go" | "watch">} state
 * @param {(view: string) => boolean} applies
 */
export function connectInvert(state, applies) {
  const invert = () => state.go({ invert: state.values.invert ? "" : "1", zoom: "" });
  const hint = "Start from the code that was running (i)";
  const inverter = toggleButton(state, "invert", "Invert", hint, invert);
  state.watch(() => (inverter.hidden = !applies(state.values.view)));
  return invert;
}
