const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { examples, falseClaims, pages } = require('./support/examples');
const { packedApp, root } = require('./support/packed');

const app = packedApp();

test.each(examples())('the example at %s gives what its comments claim', async (_, code) => {
  expect(await falseClaims(app, code)).toEqual([]);
});

test('a false claim is found', async () => {
  const code = `console.log([1, 2], 'a'); // [1, 2] a: true
    console.log(1); // 12
    const two = 1 + 1; // 3
    two > 1; // false
    if (!two) console.log(0); // 0
    console.log(two); // a remark`;
  expect(await falseClaims(app, code)).toEqual(['"12" is 1', '"3" is 2', '"false" is true', '"0" is never reached']);
});

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('the links of %s lead to files and headings', (page, text) => {
  const prose = text.replace(/^```[^]*?^```$|`[^`\n]*`/gm, '');
  const broken = [...prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(root, page, '..', file) : join(root, page);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
