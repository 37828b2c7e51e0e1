// Sums up a profile, for `npm run onnx` and the demo page.

/** @param {{ ms: number }[]} rows */
export const timeOf = (rows) => rows.reduce((sum, { ms }) => sum + ms, 0);

/**
 * @template {{ ms: number }} Row
 * @param {Row[]} rows
 */
export const slowestFirst = (rows) => [...rows].sort((a, b) => b.ms - a.ms);

/**
 * Each operator's nodes together, the slowest operator first.
 * @param {import('fourlane/onnx').ProfileRow[]} rows
 */
export function byOperator(rows) {
  const totals = [...new Set(rows.map(({ op }) => op))].map((op) => {
    const nodes = rows.filter((row) => row.op === op);
    return { op, count: nodes.length, ms: timeOf(nodes) };
  });
  return slowestFirst(totals);
}
