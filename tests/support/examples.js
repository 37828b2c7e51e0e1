// Finds the ```js blocks of the manual, and runs one as an ES module against the packed package.
const { existsSync, readFileSync, readdirSync } = require('node:fs');
const { join } = require('node:path');
const { root } = require('./packed');

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md') && existsSync(join(root, page)))
  .map((page) => [page, readFileSync(join(root, page), 'utf8')]);

/** The blocks that `<!-- mark -->` precedes, or with no mark those that nothing does, as [place, code]. */
const examples = (mark) =>
  pages.flatMap(([page, text]) =>
    [...text.matchAll(/^(?:<!-- (not run: .+|downloads a model) -->\s+)?```js\n([^]*?)^```$/gm)]
      .filter((match) => match[1] === mark)
      .map(({ 2: code, index }) => [`${page}:${text.slice(0, index).split('\n').length}`, code]),
  );

/**
 * A comment that starts like a value claims what its line prints or, without `console.log`, evaluates to. Spaces do not
 * count, and a colon may add a remark: `console.log(x.shape); // [2, 3]: rows and columns`.
 */
const CLAIM = /^(.*); \/\/ ((?:[-\d[{'"]|true\b|false\b|null\b|NaN\b).*)$/;

/** The code with each claim's line reporting its value, and the claims by line. */
function withReports(code) {
  const claims = new Map();
  const lines = code.split('\n').map((line, index) => {
    const [, statement, claim] = CLAIM.exec(line) ?? [];
    if (!claim) return line;
    claims.set(index, claim);
    if (statement.includes('console.log(')) return `${statement.replace('console.log(', `reportValue(${index}, `)};`;
    const [, name] = /^\s*(?:const|let) (\w+) =/.exec(statement) ?? [];
    return name ? `${statement}; reportValue(${index}, ${name});` : `reportValue(${index}, ${statement});`;
  });
  const source = `import { formatWithOptions } from 'node:util';
    const reported = [];
    const reportValue = (line, ...values) => reported.push([line, formatWithOptions({ depth: null }, ...values)]);
    ${lines.join('\n')}
    console.log('\\nthe end', JSON.stringify(reported));`;
  return { source, claims };
}

/** Runs an example to its end, and lists the claims that are not true. */
async function falseClaims(app, code) {
  const { source, claims } = withReports(code);
  app.write({ 'example.mjs': source });
  const output = await app.node('example.mjs');
  expect(output).toMatch(/\nthe end .*\n$/);
  const reported = JSON.parse(output.slice(output.lastIndexOf('\nthe end ') + '\nthe end '.length));
  const bare = (text) => `${text.replace(/\s/g, '')}:`;
  return [...claims].flatMap(([line, claim]) => {
    const values = reported.filter(([place]) => place === line).map(([, value]) => value);
    if (values.length === 0) return `"${claim}" is never reached`;
    return values.filter((value) => !bare(claim).startsWith(bare(value))).map((value) => `"${claim}" is ${value}`);
  });
}

module.exports = { examples, falseClaims, pages };
