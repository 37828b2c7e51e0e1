// Runs each ```js block of the manual as an ES module, against the packed package.
const { existsSync, readFileSync, readdirSync } = require('node:fs');
const { join } = require('node:path');
const { packedApp, root } = require('./support/packed');

const app = packedApp();
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
  .filter((page) => page.endsWith('.md') && existsSync(join(root, page)))
  .map((page) => [page, readFileSync(join(root, page), 'utf8')]);

/** The blocks that no `<!-- not run: reason -->` precedes, as [place, code]. */
function examplesOf([page, text]) {
  return [...text.matchAll(/^(<!-- not run: .+ -->\s+)?```js\n([^]*?)^```$/gm)]
    .filter(([, exemption]) => !exemption)
    .map(({ 2: code, index }) => [`${page}:${text.slice(0, index).split('\n').length}`, code]);
}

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
async function falseClaims(code) {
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

test.each(pages.flatMap(examplesOf))('the example at %s gives what its comments claim', async (_, code) => {
  expect(await falseClaims(code)).toEqual([]);
});

test('a false claim is found', async () => {
  const code = `console.log([1, 2], 'a'); // [1, 2] a: true
    console.log(1); // 12
    const two = 1 + 1; // 3
    two > 1; // false
    if (!two) console.log(0); // 0
    console.log(two); // a remark`;
  expect(await falseClaims(code)).toEqual(['"12" is 1', '"3" is 2', '"false" is true', '"0" is never reached']);
});

test.each(pages)('the links of %s lead to files', (page, text) => {
  const prose = text.replace(/^```[^]*?^```$|`[^`\n]*`/gm, '');
  const targets = [...prose.matchAll(/\]\((?!\w+:)([^)#]+)[^)]*\)/g)].map((match) => match[1]);
  expect(targets.filter((target) => !existsSync(join(root, page, '..', target)))).toEqual([]);
});
