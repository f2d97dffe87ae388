// All that the user has chosen, kept in the address so that a link or Back restores it.

/** @template {Record<string, string>} Values */
export class UrlState {
  /** @param {Values} defaults these are left out of the address */
  constructor(defaults) {
    this.defaults = defaults;
    this.values = this.#read();
    /** @type {(() => void)[]} */
    this.listeners = [];
    addEventListener("popstate", () => this.#become(this.#read()));
  }

  #read() {
    const given = new URLSearchParams(location.hash.slice(1));
    const pairs = Object.entries(this.defaults).map(([key, value]) => [
      key,
      given.get(key) ?? value,
    ]);
    return /** @type {Values} */ (Object.fromEntries(pairs));
  }

  /** @param {Values} values */
  #become(values) {
    this.values = values;
    for (const listener of this.listeners) listener();
  }

  /**
   * @param {Partial<Values>} changes
   * @param {"pushState" | "replaceState"} method
   */
  #change(changes, method) {
    if (Object.entries(changes).every(([key, value]) => this.values[key] === value)) return;
    const values = { ...this.values, ...changes };
    const chosen = Object.entries(values).filter(([key, value]) => value !== this.defaults[key]);
    try {
      history[method](null, "", `#${new URLSearchParams(chosen)}`);
    } catch {
      // Sandboxed frames have no history, and Safari limits its rate. The page works without it.
    }
    this.#become(values);
  }

  /**
   * A step that Back undoes.
   * @param {Partial<Values>} changes
   */
  go(changes) {
    this.#change(changes, "pushState");
  }

  /**
   * A small change, such as one more letter typed.
   * @param {Partial<Values>} changes
   */
  adjust(changes) {
    this.#change(changes, "replaceState");
  }

  /** @param {keyof Values} key of a value that is "1" or empty */
  toggle(key) {
    this.go(/** @type {Partial<Values>} */ ({ [key]: this.values[key] ? "" : "1" }));
  }

  /** @param {() => void} listener runs now, and after each change */
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }
}

/** @param {string} text as "3.1.4" */
export function parseIndexes(text) {
  return text
    .split(".")
    .filter((part) => /^\d+$/.test(part))
    .map(Number);
}

/**
 * @param {string} text as "3.1.4"
 * @param {number} index to add, or to remove if it is there
 */
export function toggleIndex(text, index) {
  const indexes = new Set(parseIndexes(text));
  if (!indexes.delete(index)) indexes.add(index);
  return [...indexes].join(".");
}
