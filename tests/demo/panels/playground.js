const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { exports: entries } = require('../../../package.json');
const { MARKUP } = require('../support');

module.exports = (visit) => {
  async function open(options) {
    const panel = await visit('playground', options);
    await panel.idle();
    return panel;
  }
  async function run(panel, code) {
    await panel.find('.cm-content').fill(code);
    await panel.find('.cm-content').press('Control+Enter');
    await panel.idle();
  }
  const codeOf = async (panel) => (await panel.texts('.cm-line')).join('\n');

  test('shows a table and a heat map at once, and fetches no model', async () => {
    const asked = [];
    const panel = await open({ intercept: ({ url }) => void asked.push(url) });
    expect(await panel.texts('.cells tr:first-child td')).toEqual(['≈0.09003', '≈0.2447', '≈0.6652']);
    expect(await panel.find('canvas').count()).toBe(1);
    expect(await panel.text('.alive')).toBe('0 live tensors');
    expect(asked.filter((url) => !url.startsWith('/site/') || /\/(fft|linalg|onnx|ort)-/.test(url))).toEqual([]);
    expect(new Set(asked.filter((url) => url.endsWith('.wasm'))).size).toBe(1);
    // WebKit would run the worker's first file again for a chunk that imports it.
    const script = await panel.page.request.get(panel.page.workers()[0].url());
    expect(await script.text()).not.toMatch(/\bexport\s*\{/);
  });

  test('runs every example, and counts what is left alive', async () => {
    const panel = await open();
    for (const example of ['Attention', 'Gradients', 'Imports', 'Ownership', 'Run']) {
      await panel.press(example);
      expect(await panel.texts('.problem:visible')).toEqual([]);
    }
    // Three were leaked, and the garbage collector may have found them already.
    const collected = Number(/(\d+) tensors? freed by/.exec(await panel.text('.held'))?.[1] ?? 0);
    expect(parseInt(await panel.text('.alive')) + collected).toBe(3);
    await panel.press('Reset');
    await panel.press('Errors');
    expect(await panel.text('.outputs .problem')).toMatch(/^ShapeErrorline 6matmul: .*\[2, 3\] and \[4, 5\]/);
    expect(await panel.text('.faulty')).toBe('  show(a.matmul(b));');
    expect(await panel.text('.alive')).toBe('0 live tensors');
  });

  test('shows any kind of value truly, and text as text', async () => {
    const panel = await open();
    await run(
      panel,
      `scope(() => {
        show(Tensor.from(9007199254740993n), '${MARKUP}');
        show(Tensor.arange(8).reshape(2, 2, 2));
        show(CsrTensor.fromDense(Tensor.eye(1)));
        show(Tensor.from([1234, 1234.5, 1236.7, 0.99999994, 123456792, 1e30, -0, NaN]));
        show(Tensor.from([1234.00001], { dtype: 'float64' }));
        show(Tensor.zeros([0, 3]));
        const cycle = {};
        cycle.self = cycle;
        console.log('${MARKUP}', NaN, [-Infinity, -0, 1n], new Map([[1, new Set('a')]]));
        self.console.log(Int8Array.of(1), [new RangeError('far')], cycle);
      });`,
    );
    const floats = ['1234', '1234.5', '1236.7', '≈1.000', '123456792', '1e+30', '-0', 'NaN', '≈1234.0'];
    expect(await panel.texts('.cells td')).toEqual(['9007199254740993', '0', '1', '2', '3', '1', ...floats]);
    expect((await panel.texts('.outputs pre')).slice(1)).toEqual([
      `${MARKUP} NaN [ -Infinity, -0, 1n ] Map(1) { 1 => Set(1) { 'a' } }`,
      'Int8Array(1) [ 1 ] [ RangeError: far ] <ref *1> { self: [Circular *1] }',
    ]);
    expect(await panel.find('.outputs :is(img, b)').count()).toBe(0);

    await run(panel, 'const quiet = 1;');
    expect(await panel.text('.activity [role="status"]')).toMatch(/^It ran\./);

    await run(panel, 'Tensor.eye(300).flip(0)');
    expect(await panel.text('.tensor .note')).toMatch(/^From 0 to 1\./);
    const inked = await panel.find('canvas').evaluate((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return [...data.keys()].filter((at) => at % 4 === 3 && data[at] > 0).map((at) => at >> 2);
    });
    expect(inked).toEqual(Array.from({ length: 150 }, (_, row) => 150 * row + 149 - row));
  });

  test("an error names the visitor's own line", async () => {
    const panel = await open();
    for (const [code, expected] of [
      ['1;\nif (true) {\n  show(1);\n', 'SyntaxErrorline 2The code ends too soon. The { of line 2 has no }.'],
      ['const a = [1,\n  2;', 'SyntaxErrorline 2Unexpected ;\nThe [ of line 1 has no ] before it.'],
      ["import {\n  F,\n} from 'fourlane';\nconst f = () =>\n  null.x;\nf();", 'TypeErrorline 5'],
      ['scope(() => {\n  if (true) {\n});', 'SyntaxErrorline 3Unexpected )\nThe { of line 1 has no } before it.'],
      ["\nthrow 'plain'", 'Uncaughtline 2plain'],
      ['\n\nawait load(new Blob([]))', 'FormatErrorline 3'],
      ["\nimport { Nope } from 'fourlane/nn'", "SyntaxErrorline 2'fourlane/nn' has no export named Nope"],
      ['\nclose()', 'TypeErrorline 2'],
      ["import 'lodash'", "TypeErrorline 1'lodash' cannot be imported here"],
    ]) {
      await run(panel, code);
      expect(await panel.text('.outputs .problem')).toContain(expected);
    }
    await run(panel, 'scope(() => {\n  const = 1;\n});');
    expect(await panel.text('.outputs .problem')).toBe('SyntaxErrorline 2Unexpected =');
  });

  test('shows what work that was not awaited prints and throws, until the next run', async () => {
    const panel = await open();
    await run(
      panel,
      `async function main() {
        await new Promise((resolve) => setTimeout(resolve, 50));
        console.log('late');
        setTimeout(() => missing);
        throw new Error('later');
      }
      void main();
      void setInterval(() => (globalThis.ticks = 1), 5);`,
    );
    await panel.find('.outputs .problem').nth(1).waitFor();
    expect((await panel.texts('.outputs > *')).sort()).toEqual([
      'Errorline 5later',
      'ReferenceErrorline 4missing is not defined',
      'late',
    ]);
    await run(panel, 'globalThis.ticks = 0; await new Promise((resolve) => setTimeout(resolve, 50)); ticks');
    expect(await panel.text('.outputs')).toBe('0');
  });

  test("runs the README's first example, and imports every entry", async () => {
    const panel = await open();
    await run(panel, /```js\n([^]*?)```/.exec(readFileSync(join(__dirname, '../../../README.md'), 'utf8'))[1]);
    expect(await panel.texts('.problem:visible')).toEqual([]);
    expect(await panel.text('.outputs')).toMatch(/\d/);

    const names = Object.keys(entries).filter((path) => /^\.(\/\w+)?$/.test(path));
    const imports = names.map((path, at) => `import * as entry${at} from 'fourlane${path.slice(1)}';`);
    const last = "export const { det } = await import('fourlane/linalg');\ndet(Tensor.from([[2, 0], [0, 3]])).item()";
    await run(panel, [...imports, last].join('\n'));
    expect(await panel.text('.outputs')).toBe('6');
  });

  test("keeps the visitor's code through examples, edits of them and a reload", async () => {
    const panel = await open();
    await run(panel, 'show(1)');
    await panel.press('Gradients');
    await panel.find('.cm-content').press('Control+z');
    expect(await codeOf(panel)).toBe('show(1)');
    await panel.press('Gradients');
    await panel.press('Your code');
    expect(await codeOf(panel)).toBe('show(1)');

    await panel.press('Attention');
    await run(panel, 'show(2)');
    await panel.page.reload();
    await panel.find('.cm-content').waitFor();
    expect(await codeOf(panel)).toBe('show(2)');
    await panel.click('Earlier code');
    expect(await codeOf(panel)).toBe('show(1)');
  });

  test('ends an endless loop, and goes on working', async () => {
    const panel = await open();
    await panel.find('.cm-content').fill('for (;;);');
    await panel.click('Run');
    await panel.press('Cancel');
    await run(panel, 'show(Ops.add(2, 3))');
    expect(await panel.text('.outputs')).toBe('5');
  });

  test('explains a binary that is missing, and recovers', async () => {
    let isBroken = true;
    const panel = await open({
      intercept: ({ url }, response) => isBroken && url.endsWith('.wasm') && response.writeHead(404).end(),
    });
    expect(await panel.text('.problem')).toMatch(/^The page could not start computing/);
    isBroken = false;
    await panel.press('Run');
    expect(await panel.find('.tensor').count()).toBe(2);
  });
};
