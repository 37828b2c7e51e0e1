const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const DEMO = join(__dirname, '../../demo');
/** The folders whose code each may run. Types may come from any. */
const MAY_IMPORT = {
  common: [],
  digits: [],
  sandbox: ['common'],
  tasks: ['common', 'digits', 'sandbox'],
  engine: ['common', 'tasks'],
  ui: ['common', 'digits'],
  panels: ['common', 'digits', 'ui'],
};

test.each(Object.entries(MAY_IMPORT))("the demo's %s imports one way", (folder, allowed) => {
  const sources = readdirSync(join(DEMO, folder)).filter((file) => file.endsWith('.ts'));
  const imported = sources.flatMap((file) => {
    const code = readFileSync(join(DEMO, folder, file), 'utf8').replace(/^import type [^;]*;/gm, '');
    return [...code.matchAll(/'\.\.\/(\w+)\//g)].map(([, from]) => ({ file, from }));
  });
  expect(imported.filter(({ from }) => !allowed.includes(from))).toEqual([]);
});
