const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { runInContext } = require('node:vm');
const { TestEnvironment } = require('jest-environment-node');

/** This file runs outside Jest's sandbox, where `import()` works. `importModule` of index.js reaches it. */
module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    // Each read of a sandbox's global calls out of JavaScript, which makes numeric loops many times slower.
    runInContext('const { Math, Number } = globalThis;', this.getVmContext());
    this.global.importOutsideJest = (specifier) =>
      import(specifier.startsWith('.') ? pathToFileURL(join(__dirname, '../..', specifier)).href : specifier);
  }
};
