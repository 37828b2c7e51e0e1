// Runs Jest files where Jest cannot: its own `expect`, with just enough of `test` and `describe` around it.
const { expect } = require('expect');

const withEach = (define) =>
  Object.assign(define, {
    each: (rows) => (title, body) =>
      rows.forEach((row, index) =>
        define(`${title} (row ${index + 1})`, () => body(...(Array.isArray(row) ? row : [row]))),
      ),
  });

/** The `{ title, body }` of each test that `load` defines. */
function collect(file, load) {
  const [tests, titles] = [[], [file]];
  globalThis.test = withEach((title, body) => tests.push({ title: [...titles, title].join(' › '), body }));
  globalThis.describe = withEach((title, body) => {
    titles.push(title);
    body();
    titles.pop();
  });
  load();
  if (tests.length === 0) throw new Error(`${file} has no test.`);
  return tests;
}

/** Starts `build` from `entries`, the package's modules by name, and runs the files that `loaders` load. */
async function runFiles(loaders, { entries, build, isEmulated }) {
  Object.assign(globalThis, { expect, fourlaneEntries: entries, isEmulated });
  const { info, memory, ready } = entries.fourlane;
  await ready({ threads: 1, relaxedSimd: build === 'relaxed' });
  // A fallback would test another build than the one named.
  if (info().simd !== build) throw new Error(`${build} did not start: ${info().notes.join('; ')}`);
  const tests = Object.entries(loaders).flatMap(([file, load]) => collect(file, load));
  const failures = [];
  for (const { title, body } of tests) {
    const alive = memory().tensors;
    try {
      await body();
      if (memory().tensors > alive) throw new Error('The test left tensors alive.');
    } catch (error) {
      failures.push(`${title}\n${error}`);
    }
  }
  return { count: tests.length, failures };
}

module.exports = { runFiles };
