// Building elements. Text only ever enters the page as text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
function presentChildren(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties a class name, or properties
 * @param {Child[]} children
 */
export function el(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== "string") Object.assign(element, properties);
  else if (properties) element.className = properties;
  element.append(...presentChildren(children));
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...presentChildren(children));
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * @param {string} text
 * @param {string} title
 * @param {() => void} onclick
 */
export function button(text, title, onclick, className = "") {
  return el("button", { title, onclick, className }, text);
}

/**
 * Text that may be cut short, and shows in full on hover.
 * @param {string} text
 */
export function clipped(text, className = "") {
  return el("span", { className: `clipped ${className}`, title: text }, text);
}

/**
 * The same for a path or a dotted name, whose end says the most.
 * @param {string} text
 */
export function clippedAtStart(text, className = "") {
  return el(
    "span",
    { className: `clipped at-start ${className}`, title: text },
    el("bdi", { dir: "ltr" }, text),
  );
}

/**
 * @param {string} text
 * @param {number} share from 0 to 1
 */
export function withBar(text, share, className = "") {
  const cell = el("span", `bar ${className}`, text);
  cell.style.setProperty("--share", `${Math.min(100, share * 100) || 0}%`);
  return cell;
}

/** @param {[string, Child][]} pairs those with no value are left out */
export function factList(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return el(
    "dl",
    "facts",
    ...shown.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)]),
  );
}

/** @param {string} name a custom property, without its dashes */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Sizes and clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const across = Math.round(width * devicePixelRatio);
  const down = Math.round(height * devicePixelRatio);
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
