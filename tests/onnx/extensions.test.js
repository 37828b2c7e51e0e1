// A graph loads the FFT or the linear algebra only if it needs it, into the one runtime.
const { execFileSync } = require('node:child_process');
const { browserApp } = require('../browser/pages');
const { declare, model, node } = require('./support/build');

const app = browserApp();
const bytesFor = (op) => [
  ...model({ nodes: [node(op, ['x'], ['y'])], inputs: [declare('x')], outputs: [declare('y')] }),
];

/** The body of an async function that has `fourlane`, and imports the ONNX entry with `importing`. */
const script = (importing, ops) => `
  const { OnnxModel } = await ${importing};
  await fourlane.ready({ threads: 1, relaxedSimd: false });
  const results = [];
  for (const bytes of ${JSON.stringify(ops.map(bytesFor))}) {
    const model = await OnnxModel.load(Uint8Array.from(bytes));
    results.push(model.run({ x: fourlane.Tensor.from([[2, 0], [0, 4]]) }).y.flatten().toArray());
  }
  return { results };`;
const RESULTS = { Identity: [2, 0, 0, 4], Det: [8], DFT: [2, 4, 2, -4] };

test.each([
  [['Identity'], []],
  [['Det'], ['linalg']],
  [['DFT', 'DFT'], ['fft']],
])('a page that runs %j fetches %j', async (ops, extensions) => {
  const page = await app.visitScript(script("import('/node_modules/fourlane/dist/web/onnx.js')", ops));
  expect(page).toEqual({
    results: ops.map((op) => RESULTS[op]),
    binaries: ['simd128', ...extensions].map((name) => `fourlane-${name}.wasm`),
  });
});

test.each([
  ['import', 'mjs'],
  ['require', 'cjs'],
])('Node loads both after an %s', (load, extension) => {
  const body = `const fourlane = await ${load}('fourlane'); ${script(`${load}('fourlane/onnx')`, ['Det', 'DFT'])}`;
  app.write({ [`late.${extension}`]: `(async () => { ${body} })().then((all) => console.log(JSON.stringify(all)));` });
  const output = execFileSync(process.execPath, [app.path(`late.${extension}`)], { encoding: 'utf8' });
  expect(JSON.parse(output).results).toEqual([RESULTS.Det, RESULTS.DFT]);
});
