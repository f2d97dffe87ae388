// What a text report may add to a name.
const REPORT_LABELS = /(?<=.)( \[(inlined|partly inlined|GC|JIT|runtime|\S+ \(.*\))\]){1,3}$/;

/**
 * Whether the parts occur in order. One search a part keeps many stars from backtracking.
 * @param {RegExp[]} parts
 * @param {string} text
 */
function occursInOrder(parts, text) {
  let at = 0;
  return parts.every((part) => {
    part.lastIndex = at;
    const found = part.test(text);
    at = part.lastIndex;
    return found;
  });
}

/**
 * Text with * and ? as on the command line, or /a regular expression/. Case is ignored.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
export function searchMatcher(search) {
  if (/^\/.+\/$/.test(search)) {
    try {
      const expression = new RegExp(search.slice(1, -1), "i");
      return (text) => expression.test(text);
    } catch {
      // Not a regular expression, so it is plain text.
    }
  }
  const escaped = search
    .replace(REPORT_LABELS, "")
    .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
    .replaceAll("?", ".");
  const parts = escaped.split("*").map((part) => new RegExp(part, "gis"));
  return (text) => occursInOrder(parts, text);
}

/**
 * A flag for each name but the first, which is the root's; nothing while the search is empty.
 * @param {string[]} names
 * @param {string} search
 */
export function matchingNames(names, search) {
  if (!search) return undefined;
  const matches = searchMatcher(search);
  return Uint8Array.from(names, (name, i) => Number(i > 0 && matches(name)));
}
