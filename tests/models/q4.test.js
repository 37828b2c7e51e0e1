const { execFileSync } = require('node:child_process');
const { join } = require('node:path');
const fourlane = require('fourlane');
const { encode } = require('fourlane/io');
const { Bert, CausalLM } = require('fourlane/models');
const { sizes, squaredErrors } = require('../fixtures/models/q4.json');
const { expectRejection } = require('../io/support');
const { fixture, logitsOf, modelEditor, withModel } = require('./support');

const { memory, QuantizedTensor, scope, Tensor } = fourlane;
const edited = modelEditor();
const PROMPT = { ids: [5, 80, 33, 7, 61, 12], stride: 1 };

/** A module of js/models/quantization, which no entry exports. */
function internal(name) {
  const root = join(__dirname, '../..');
  const options = ['--bundle', '--format=cjs', '--external:../../index.js', '--external:../index.js'];
  const source = join(root, 'js/models/quantization', name);
  const code = execFileSync(join(root, 'node_modules/.bin/esbuild'), [source, ...options], { encoding: 'utf8' });
  const module = {};
  new Function('module', 'require', code)(module, () => fourlane);
  return module.exports;
}

const [{ encodeBlocks }, { ColumnImportance }] = ['blocks.ts', 'importance.ts'].map(internal);

/** The values of bell_curve() in generate_q4.py. */
function bellCurve(count) {
  let state = 1;
  const draw = () => (state = (state * 48271) % 2147483647) / 2147483647 - 0.5;
  return new Float32Array(count).map(() => (draw() + draw() + draw() + draw()) / 8);
}

const squaredDistance = (a, b) => a.reduce((sum, value, at) => sum + (value - b[at]) ** 2, 0);
const relativeError = (actual, expected) =>
  Math.sqrt(squaredDistance(actual, expected) / expected.reduce((sum, value) => sum + value * value, 0));

// The core reads the blocks back, and its own tests hold it to the gguf package.
describe.each(Object.keys(squaredErrors))('%s', (format) => {
  const COLUMNS = 512;

  function rounded(values, importance = new ColumnImportance(COLUMNS).update(values)) {
    const shape = [values.length / COLUMNS, COLUMNS];
    const blocks = encodeBlocks(values, importance, format);
    return scope(() => QuantizedTensor.fromByteArray(blocks, { format, shape }).toDense().toTypedArray());
  }

  test("has less error than llama.cpp's encoder", () => {
    const values = bellCurve(64 * COLUMNS);
    expect(squaredDistance(rounded(values, new Float64Array(COLUMNS).fill(1)), values)).toBeLessThan(
      squaredErrors[format],
    );
  });

  test('takes more care of a column that hardly varies', () => {
    const isSteady = (_, at) => at % COLUMNS === 77;
    const values = bellCurve(64 * COLUMNS).map((value, at) => (isSteady(value, at) ? value / 100 - 0.11 : value));
    const errorOf = (result) => squaredDistance(result.filter(isSteady), values.filter(isSteady));
    expect(errorOf(rounded(values))).toBeLessThan(errorOf(rounded(values, new Float64Array(COLUMNS).fill(1))) / 10);
  });

  test('keeps zeros', () => {
    expect(rounded(new Float32Array(40 * COLUMNS)).every((value) => value === 0)).toBe(true);
  });

  test.each([
    ['one positive value', () => 0.3],
    ['one negative value', () => -0.3],
    ['positive weights', (value) => value + 1],
    ['negative weights', (value) => value - 1],
    ['weights whose scales are subnormal', (value) => value / 20],
    ['large weights', (value) => value * 1e5],
    ['a few weights among zeros', (value, at) => (at % 37 ? 0 : value)],
    ['columns of zeros and of ones', (value, at) => [0, 1, value, value][at % 4]],
    ['equal rows', (_, at) => Math.sin(at % COLUMNS)],
  ])('holds %s', (_, change) => {
    const values = bellCurve(32 * COLUMNS).map(change);
    expect(relativeError(rounded(values), values)).toBeLessThan(format === 'q4_k' ? 0.1 : 0.05);
  });
});

describe("weights: 'q4'", () => {
  let noise;
  beforeAll(() => (noise = bellCurve(200_000)));

  /** The bytes of a file with weights of these shapes, which `change` may edit. */
  async function weightsFile(shapes, change = () => {}) {
    const tensors = Object.entries(shapes).map(([name, shape]) => {
      const start = /lm_head|embed_tokens/.test(name) ? 0 : Buffer.from(name).reduce((sum, byte) => sum + byte);
      const values = noise.slice(start, start + shape.reduce((a, b) => a * b));
      // Large weights in many layers would make any error chaotic.
      if (/\.\d+\./.test(name)) values.set(values.map((value) => value / 4));
      if (/(norm|ln_.)\.weight/.test(name)) values.fill(1);
      change(name, values);
      return [name, Tensor.from(values, { shape })];
    });
    return encode(new Map(tensors)).finally(() => tensors.forEach(([, tensor]) => tensor.delete()));
  }

  const folderOf = async ({ family, settings, shapes }, change) =>
    edited(family, { 'config.json': settings, 'model.safetensors': await weightsFile(shapes, change) });

  async function measure(source, weights) {
    const before = memory().bytes;
    return withModel(CausalLM.load(source, { weights }), (lm) => ({
      bytes: memory().bytes - before,
      logits: logitsOf(lm, PROMPT),
    }));
  }

  test.each(sizes)("$family with $settings uses Q4_K_M's bytes and no more, and beats q4_0", async (model) => {
    const folder = await folderOf(model);
    const [mixed, plain, exact] = [await measure(folder, 'q4'), await measure(folder, 'q4_0'), await measure(folder)];
    expect(mixed.bytes).toBeLessThanOrEqual(model.bytes);
    expect(mixed.bytes).toBeGreaterThan(0.95 * model.bytes);
    expect(relativeError(mixed.logits, exact.logits)).toBeLessThan(0.8 * relativeError(plain.logits, exact.logits));
  });

  test('shards stay within the size, and a tied head in another shard is held once', async () => {
    const { settings, shapes, bytes } = sizes[0];
    const entries = [...Object.entries(shapes), ['lm_head.weight', shapes['model.embed_tokens.weight']]];
    const shardOf = Object.fromEntries(entries.map(([name], at) => [name, `${Math.floor(at / 8)}.safetensors`]));
    const shards = {};
    for (const file of new Set(Object.values(shardOf))) {
      shards[file] = await weightsFile(Object.fromEntries(entries.filter(([name]) => shardOf[name] === file)));
    }
    const folder = edited('llama', {
      'config.json': settings,
      'model.safetensors': null,
      'model.safetensors.index.json': { weight_map: shardOf },
      ...shards,
    });
    const mixed = await measure(folder, 'q4');
    expect(mixed.bytes).toBeLessThanOrEqual(bytes);
    expect(relativeError(mixed.logits, (await measure(folder)).logits)).toBeLessThan(0.25);
  });

  test('a GGUF file that is small enough stays as it is, and a larger one shrinks', async () => {
    expect(await measure(fixture('llama-q4_0.gguf'), 'q4')).toEqual(await measure(fixture('llama-q4_0.gguf')));
    const [mixed, stored] = [await measure(fixture('gpt2-q8_0.gguf'), 'q4'), await measure(fixture('gpt2-q8_0.gguf'))];
    expect(mixed.bytes).toBeLessThan(stored.bytes);
    expect(relativeError(mixed.logits, stored.logits)).toBeLessThan(0.15);
  });

  test('an encoder works, and its rows of 48 stay float', async () => {
    const embed = (weights) =>
      withModel(Bert.load(fixture('bert'), { weights }), (bert) => {
        const linear = jest.spyOn(QuantizedTensor.prototype, 'applyAsWeight');
        const hidden = scope(() => bert.forward([PROMPT.ids]).toTypedArray());
        const widths = new Set(linear.mock.contexts.map(({ shape }) => shape[1]));
        linear.mockRestore();
        return { hidden, widths: [...widths] };
      });
    const [mixed, exact] = [await embed('q4'), await embed()];
    expect(mixed.widths).toEqual([32]);
    expect(relativeError(mixed.hidden, exact.hidden)).toBeLessThan(0.1);
  });

  describe.each([
    ['a matrix', 2, 'model.layers.1.mlp.up_proj.weight'],
    ['a transposed matrix', 4, 'transformer.h.1.mlp.c_fc.weight'],
  ])('in %s', (_, model, spoiled) => {
    test.each([
      [NaN, 'NaN or an infinity'],
      [-Infinity, 'NaN or an infinity'],
      [3e38, 'too large'],
    ])('%s is refused by name', async (value, cause) => {
      const folder = await folderOf(sizes[model], (name, values) => name === spoiled && values.fill(value, -1));
      await expectRejection(
        CausalLM.load(folder, { weights: 'q4' }),
        'FormatError',
        new RegExp(`${spoiled}.*${cause}`),
      );
    });
  });

  test('other tasks run between matrices of one chunk, and may abort', async () => {
    const controller = new AbortController();
    const write = jest.spyOn(QuantizedTensor, 'builder');
    const onProgress = ({ file }) => file === 'model.safetensors' && setImmediate(() => controller.abort('enough'));
    const loading = CausalLM.load(fixture('gpt2'), { weights: 'q4', signal: controller.signal, onProgress });
    await expect(loading).rejects.toBe('enough');
    expect(write.mock.calls.length).toBeLessThan(2);
    write.mockRestore();
  });
});
