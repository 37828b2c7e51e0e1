// A program written against the first release still compiles. typings.mjs says how that is checked.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { packedApp, root } = require('../support/packed');

const app = packedApp();
const fixture = (name) => readFileSync(join(root, 'tests/fixtures/released', name), 'utf8');

// A new abstract member would break these, and no comparison of types shows one.
const SUBCLASSES = `
  import { Owner, Tensor } from 'fourlane';
  import { Module } from 'fourlane/nn';
  export class Held extends Owner {
    protected release(): void {}
  }
  export class Net extends Module {
    forward(x: Tensor): Tensor { return x; }
    protected override release(): void { super.release(); }
  }`;

/** What the compiler has against the checks, given `typings` as the released ones. */
function complaints(typings) {
  const files = { 'released.d.ts': typings, 'checks.ts': fixture('checks.txt'), 'subclasses.ts': SUBCLASSES };
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'preserve',
    types: [],
    skipLibCheck: false,
    skipDefaultLibCheck: true,
  };
  app.write({ ...files, 'tsconfig.json': JSON.stringify({ compilerOptions, files: Object.keys(files) }) });
  return app.node(join(root, 'node_modules/.bin/tsc')).catch((error) => error.message);
}

test("today's typings satisfy the first release's", async () => {
  expect(await complaints(fixture('typings.txt'))).toBe('');
});

test('a lost export, a lost option and a narrowed parameter of a method would each be found', async () => {
  const wider = fixture('typings.txt')
    .replace('export const relu:', 'export const lostFunction: () => void; $&')
    .replace('threads?:', 'lostOption?: number; $&')
    .replace('nextInt: { (limit: number', '$& | RegExp');
  const found = await complaints(wider);
  for (const word of ['lostFunction', 'lostOption', 'RegExp']) expect(found).toContain(word);
});
