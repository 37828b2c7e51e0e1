// node scripts/onnx.mjs model.onnx [options]
// Builds what the model and the options need, and runs examples/onnx on it.
import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { main, run } from './lib/process.mjs';
import { inRoot } from './lib/project.mjs';

/** The operators that need each extension. */
const OPERATORS = { fft: ['DFT', 'STFT'], linalg: ['Det'] };

/** A node's `op_type` as a file has it: the tag of field 4, a length, and the name. */
const encoded = (op) => `\x22${String.fromCharCode(op.length)}${op}`;

/** A model that is not on the disk may need any. */
function extensionsFor(args) {
  const paths = args.map((arg) => resolve(process.env.INIT_CWD ?? '.', arg));
  const file = paths.find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (!file) return args.some((arg) => /\/.*\/.*\.onnx/.test(arg)) ? Object.keys(OPERATORS) : [];
  const bytes = readFileSync(file);
  return Object.keys(OPERATORS).filter((name) => OPERATORS[name].some((op) => bytes.includes(encoded(op))));
}

await main(async (args) => {
  const threaded = args.some((arg) => arg.startsWith('--threads')) ? ['simd128-threads'] : [];
  await run(process.execPath, [inRoot('scripts/build.mjs'), 'simd128', ...threaded, ...extensionsFor(args)]);
  const example = spawnSync(process.execPath, [inRoot('examples/onnx/main.mjs'), ...args], { stdio: 'inherit' });
  process.exitCode = example.status ?? 1;
});
