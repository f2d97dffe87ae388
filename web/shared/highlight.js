// Light colouring for C# and languages like it. It only ever splits the text.
import { el } from "./dom.js";

const KEYWORDS = new Set(
  `abstract and as async await base bool break byte case catch char checked class const continue
  decimal default delegate do double elif else enum event explicit extern false finally fixed float
  for foreach get goto if implicit in init int interface internal is let lock long match mutable
  namespace nameof new not null object operator or out override params partial private protected
  public readonly record ref return sbyte sealed set short sizeof stackalloc static string struct
  switch then this throw true try typeof uint ulong unchecked unsafe ushort using var virtual void
  volatile when where while with yield`.split(/\s+/),
);

const TOKEN =
  /(\/\/.*|\/\*.*?(?:\*\/|$))|("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\\w*.)')|(\d[\w.]*)|[\p{L}_@]\w*/gu;
const LONGEST_COLOURED_LINE = 1000;

/** @param {string} line */
export function highlightLine(line) {
  if (line.length > LONGEST_COLOURED_LINE) return [line];
  const parts = [];
  let done = 0;
  for (const { 0: text, 1: comment, 2: quoted, 3: number, index } of line.matchAll(TOKEN)) {
    const kind = comment
      ? "comment"
      : quoted || number
        ? "literal"
        : KEYWORDS.has(text) && "keyword";
    if (!kind) continue;
    parts.push(line.slice(done, index), el("span", kind, text));
    done = index + text.length;
  }
  return [...parts, line.slice(done)];
}
