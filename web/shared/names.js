// Function names are long. These find the parts that matter most when room is short.
import { el } from "./dom.js";

const NAMELESS_MEMBER = /^(get|set|init|add|remove|lambda#\d+)$/;

/**
 * The four parts add up to the name. Anything that is not a method is all `member`.
 * @param {string} name
 */
function splitName(name) {
  const starts = [0, 0];
  let depth = 0;
  let end = name.length;
  for (let i = 0; i < end; i++) {
    const letter = name[i];
    if (letter === "<" || letter === "[") depth++;
    else if (letter === ">" || letter === "]") depth = Math.max(0, depth - 1);
    else if (depth > 0 || i === starts.at(-1)) continue;
    else if (letter === "(") end = i;
    else if (letter === "." || (letter === ":" && name[i - 1] === ":")) starts.push(i + 1);
  }
  // An accessor or a lambda means nothing without the member that it belongs to.
  if (starts.length > 3 && NAMELESS_MEMBER.test(name.slice(starts.at(-1), end))) starts.pop();
  const isMethod = end < name.length || name.includes("::");
  const [type, member] = isMethod ? starts.slice(-2) : [0, 0];
  return {
    scope: name.slice(0, type),
    type: name.slice(type, member),
    member: name.slice(member, end),
    parameters: name.slice(end),
  };
}

/**
 * Ever shorter ways to write a name.
 * @param {string} name
 */
export function shortNames(name) {
  const { type, member, parameters } = splitName(name);
  return [type + member + parameters, type + member, member];
}

/**
 * A name on one line. The namespace is drawn last and gives way first, then the parameters.
 * @param {string} name
 */
export function nameLabel(name) {
  const { scope, type, member, parameters } = splitName(name);
  const joint = scope.endsWith("::") ? "::" : ".";
  return el(
    "span",
    { className: "name", title: name },
    scope &&
      el("span", "scope", scope.slice(0, -joint.length), el("span", { hidden: true }, joint)),
    el("span", "member", type + member),
    parameters && el("span", "parameters", parameters),
  );
}

/**
 * A name in full, on as many lines as it takes.
 * @param {string} name
 */
export function nameHeading(name) {
  const { scope, type, member, parameters } = splitName(name);
  return el(
    "h2",
    "full-name",
    el("span", "dim", scope),
    el("wbr"),
    type + member,
    el("wbr"),
    el("span", "dim", parameters),
  );
}
