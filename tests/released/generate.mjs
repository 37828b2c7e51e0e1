// node tests/released/generate.mjs <checkout of 9755ccd, after npm run build>
// Writes tests/fixtures/released with the first release. What it wrote is a promise, so it need never be run again.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inRoot } from '../../scripts/lib/project.mjs';
import contents from './contents.js';
import { releasedTypings } from './typings.mjs';

const dist = resolve(process.argv[2], 'dist');
const entry = (name) => import(pathToFileURL(join(dist, `node/${name}.mjs`)));
const [core, { save }, { optim }, { Bert }] = await Promise.all(['index', 'io', 'nn', 'models'].map(entry));
const { QuantizedTensor, Tensor } = core;
const output = (name) => inRoot('tests/fixtures/released', name);
const mapped = (table, make) => Object.entries(table).map(([name, value]) => [name, make(value, name)]);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();

async function writeTensors() {
  const dense = mapped(contents.DENSE, (values, dtype) => Tensor.from(values, { dtype, shape: [2, 3] }));
  const sparse = mapped(contents.SPARSE, ([kind, ...parts]) => new core[kind](...parts));
  const quantized = mapped(contents.QUANTIZED, ({ bytes, shape }, format) =>
    QuantizedTensor.fromByteArray(bytes, { format, shape }),
  );
  const all = [
    ...dense,
    ...sparse,
    ...quantized.map(([format, tensor]) => [`quantized.${format}`, tensor]),
    ['scalar', Tensor.scalar(7)],
    ['empty', Tensor.zeros([0, 3])],
  ];
  await save(output('tensors.safetensors'), Object.fromEntries(all), { metadata: contents.METADATA });
  await save(
    output('tensors.npz'),
    Object.fromEntries(dense.filter(([dtype]) => !contents.NOT_IN_NUMPY.includes(dtype))),
  );
  await save(output('tensor.npy'), { array: dense[0][1] });
}

async function writeOptimizers() {
  const runs = JSON.parse(readFileSync(inRoot('tests/fixtures/nn/optimizers.json')));
  const decode = ({ data, shape }) => Tensor.from(data, { shape, dtype: 'float64' });
  const saved = runs.flatMap(({ name, options, start, gradients }, run) => {
    const parameter = decode(start);
    parameter.requiresGrad = true;
    const optimizer = new optim[name]([parameter], options);
    contents.stepThrough(optimizer, parameter, decode(gradients).narrow(0, 0, contents.STEPS_BEFORE_SAVING));
    return Object.entries({ parameter, ...optimizer.stateDict() }).map(([key, tensor]) => [`${run}/${key}`, tensor]);
  });
  await save(output('optimizers.safetensors'), Object.fromEntries(saved));
}

/** Lists the cache's files. One that is a copy of the tiny model's is named rather than repeated. */
async function writeCache() {
  const model = inRoot('tests/fixtures/models/bert');
  const cache = mkdtempSync(join(tmpdir(), 'fourlane-'));
  globalThis.fetch = async (url) => {
    const path = join(model, String(url).split('/resolve/main/')[1]);
    return existsSync(path) ? new Response(readFileSync(path)) : new Response(null, { status: 404 });
  };
  await Bert.load('tiny/bert', { endpoint: contents.ENDPOINT, cache });
  const files = filesIn(cache).map((name) => {
    const bytes = readFileSync(join(cache, name));
    const copyOf = filesIn(model).find((file) => bytes.equals(readFileSync(join(model, file))));
    return [name, copyOf ? { copyOf } : { text: String(bytes) }];
  });
  writeFileSync(output('cache.json'), `${JSON.stringify(Object.fromEntries(files), null, 1)}\n`);
  rmSync(cache, { recursive: true });
}

mkdirSync(output(''), { recursive: true });
await core.ready({ threads: 1 });
await writeTensors();
await writeOptimizers();
await writeCache();
for (const [name, text] of Object.entries(releasedTypings(join(dist, 'types')))) writeFileSync(output(name), text);
