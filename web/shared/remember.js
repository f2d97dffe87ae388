/**
 * Wraps a function so that it runs again only when its arguments differ from the last ones.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
export function remember(compute) {
  /** @type {{values: Arguments, result: Result} | undefined} */
  let last;
  return (...values) => {
    if (!last?.values.every((value, i) => Object.is(value, values[i]))) {
      last = { values, result: compute(...values) };
    }
    return last.result;
  };
}
