const { execFileSync } = require('node:child_process');
const { join } = require('node:path');
const { gzipSync } = require('node:zlib');

const root = join(__dirname, '../..');
const OTHER_ENTRIES = ['index', 'io', 'nn', 'fft'].map((name) => `--external:./${name}.js`);

/** What a bundler keeps of the entry, and of the parts that it fetches late, for an application that uses `name`. */
const bundleOf = (name) =>
  execFileSync(join(root, 'node_modules/.bin/esbuild'), ['--bundle', '--minify', '--format=esm', ...OTHER_ENTRIES], {
    cwd: root,
    input: `export { ${name} } from './dist/web/models.js';`,
    encoding: 'utf8',
  });

// Each with a string that only its own code has.
const MARKS = {
  Bert: 'sentence_bert_config',
  CausalLM: 'rope_theta',
  Seq2SeqLM: 'd_kv',
  Whisper: 'RIFF',
  ViT: 'patch_embeddings',
};

test.each(Object.keys(MARKS))('an application that uses %s gets no other kind of model', (name) => {
  const code = bundleOf(name);
  expect(Object.keys(MARKS).filter((kind) => code.includes(MARKS[kind]))).toEqual([name]);
});

test('one that uses Bert alone downloads at most 55 KB of the entry', () => {
  expect(gzipSync(bundleOf('Bert'), { level: 9 }).length).toBeLessThanOrEqual(55_000);
});
