// Every case of the benchmark. All libraries that can run a case's `workload` do so, unless `libraries` narrows them.
// `variants` are further workloads that fourlane alone runs, in the same turns, for comparison with that one.
import * as work from './workloads.mjs';

const SQUARE = [1024, 1024];
const ROUNDED_ACTIVATIONS = 0.02;
const FOURLANE_ALONE = ['fourlane', 'node'];

const group = (name, cases, shared = {}) => cases.map((entry) => ({ group: name, ...shared, ...entry }));
const named = (name, title, workload, settings) => ({ name, title, workload, ...settings });
const variantsOf = (table, make) => Object.fromEntries(table.map(([label, ...rest]) => [label, make(...rest)]));

const kernels = group('kernels', [
  named('matmul', 'matmul 512³', work.matmul(512, 512, 512)),
  named('linear-gelu', 'linear + GELU, 128×384 → 1536', work.linear(128, 384, 1536, { activation: 'gelu' })),
  named('one-row', 'one row by 2048²', work.linear(1, 2048, 2048), { memoryBound: true }),
  named('one-row-64mb', 'one row by 4096² (64 MB)', work.linear(1, 4096, 4096), { memoryBound: true }),
  named('float64', 'matmul 350³, float64', work.matmulFloat64(350), { tolerance: 1e-12 }),
  named('attention', 'attention, 12 heads × 256 × 64', work.attention(12, 256, 64)),
  named('conv', 'conv 3×3, 64 → 64 at 56²', work.conv(64, 56)),
  named('softmax', 'softmax, 512×2048', work.pass('softmax', [512, 2048])),
  named('softmax-short', 'softmax, 2364×197', work.pass('softmax', [2364, 197])),
  named('layer-norm', 'layerNorm, 1024×768', work.pass('layerNorm', [1024, 768])),
  named('gelu', 'GELU, 1024²', work.pass('gelu', SQUARE)),
  named('tanh', 'tanh, 1024²', work.pass('tanh', SQUARE)),
  named('add', 'add, 1024² + a row', work.pass('add', SQUARE), { memoryBound: true }),
  named('sum-rows', 'sum of rows, 1024²', work.pass('sum', SQUARE, { axis: 1 }), { memoryBound: true }),
  named('sum-columns', 'sum of columns, 1024²', work.pass('sum', SQUARE, { axis: 0 }), { memoryBound: true }),
  named('transpose', 'transposed copy, 1024²', work.pass('transpose', SQUARE), { memoryBound: true }),
  named('fuse', 'relu(x·y + x)·y − x, 1024²', work.pass('chain', SQUARE), { memoryBound: true }),
  named('tiny-add', 'add and delete, 4 elements', work.pass('tinyAdd', [4])),
]);

const blocks = (sparsity) => work.sparseLinear(128, 1024, { format: 'blocks', blockShape: [16, 16], sparsity });
const compressed = group('compressed', [
  named('sparse-90', '128×1024 by 1024², 90% of 16×16 blocks zero', blocks(0.9)),
  named('sparse-50', 'the same, 50% zero', blocks(0.5), { variants: { dense: work.linear(128, 1024, 1024) } }),
  named('q8', '128×1024 by 1024², q8_0', work.quantizedLinear(128, 1024, 8), { tolerance: ROUNDED_ACTIVATIONS }),
  named('int8', '128×1024 by 1024², exact int8', work.matmulInteger(128, 1024, 1024), { tolerance: 0 }),
  named('q4', 'one row by 2048², q4_0', work.quantizedLinear(1, 2048, 4), { tolerance: ROUNDED_ACTIVATIONS }),
]);

const encoder = group(
  'encoder',
  [16, 128].map((tokens) => named(`minilm-${tokens}`, `MiniLM, ${tokens} tokens`, work.miniLm(tokens))),
  { files: ['miniLm'] },
);

// Two different roundings of the weights are compared here, so the check only tells a working model from a broken one.
const quantizedEncoder = group(
  'encoder-q8',
  [16, 128].map((tokens) => named(`minilm-q8-${tokens}`, `MiniLM q8_0, ${tokens} tokens`, work.miniLm(tokens, 'q8_0'))),
  { files: ['miniLm'], tolerance: 0.4 },
);

const decode = work.languageModel('decode', { countTo: 4, newTokens: 16 });
const prompt = work.languageModel('prompt', { countTo: 11, newTokens: 1 });
const models = group('models', [
  named('resnet', 'ResNet-18, 224²', work.resNet(), { files: ['resNet'] }),
  named('decode', 'SmolLM2-135M q4_0, a decoded token', decode, { files: ['smolLm'] }),
  named('prompt', 'SmolLM2-135M q4_0, a prompt token', prompt, { files: ['smolLm'], rounds: 3 }),
]);

// prettier-ignore
const LAYERS = { mlp: [[256, 784], [10, 256]], convNet: [[8, 1, 3, 3], [16, 8, 3, 3], [10, 784]] };
const training = group(
  'training',
  [
    named('train-sgd', 'MLP 784-256-10, batch 64, SGD step', work.training([64, 784], LAYERS.mlp, 'sgd')),
    named('train-adam', 'MLP 784-256-10, batch 64, Adam step', work.training([64, 784], LAYERS.mlp, 'adam')),
    named(
      'train-conv',
      'conv net 8-16-10 at 28², batch 32, SGD step',
      work.training([32, 1, 28, 28], LAYERS.convNet, 'sgd'),
    ),
  ],
  { tolerance: 1e-3 },
);

const sequences = group(
  'sequences',
  [
    named(
      'train-transformer',
      'transformer, 2 layers of 128, 2 × 256 tokens, Adam step',
      work.transformer({ batch: 2, tokens: 256, width: 128, heads: 4, layers: 2 }),
    ),
    named(
      'train-lstm',
      'LSTM 64 → 128, 100 steps, batch 16, Adam step',
      work.lstm({ steps: 100, batch: 16, width: 64, hidden: 128 }),
    ),
  ],
  { tolerance: 1e-3, mostThreads: 1, hasSlowCalls: true },
);

// With `cutsOff`, the peers are tried in the order of `libraries`, so the steadiest comes first.
const NUMERICS = {
  mostThreads: 1,
  hasSlowCalls: true,
  cutsOff: true,
  libraries: ['fourlane', 'pffft', 'ml-matrix', 'numpy', 'jax'],
};
const linalg = group(
  'linalg',
  [
    ...['solve', 'inv', 'cholesky', 'qr', 'eigh', 'svd'].flatMap((op) =>
      [200, 500].map((size) => named(`${op}-${size}`, `${op}, ${size}², float64`, work.linalg(op, size))),
    ),
    named('solve-small', 'solve, 2,000 systems of 4², float64', work.linalg('solve', 4, [2000])),
  ],
  { ...NUMERICS, tolerance: 1e-7 },
);

const fft = group(
  'fft',
  [
    named('rfft-frames', 'rfft, 1,000 frames of 400', work.rfft([1000, 400])),
    named('rfft-long', 'rfft of 2¹⁷', work.rfft([2 ** 17])),
    named('rfft-prime', 'rfft of 10,007, a prime', work.rfft([10007])),
  ],
  NUMERICS,
);

const ONNX = [
  named('minilm', 'MiniLM, 128 tokens', work.onnxMiniLm('model.onnx', 128), {
    files: ['miniLm'],
    variants: { Bert: work.miniLm(128) },
  }),
  // Activations are rounded to 8 bits as these two run, and a value that falls the other way moves all after it.
  named('minilm-q8', 'MiniLM quantized, 128 tokens', work.onnxMiniLm('model_quantized.onnx', 128), {
    files: ['miniLm'],
    tolerance: 0.2,
  }),
  named('kokoro', 'Kokoro-82M quantized, one word', work.onnxKokoro(), { files: ['kokoro'], tolerance: 0.4 }),
  named('piper', 'piper, two words', work.onnxPiper(), { files: ['piper'], tolerance: 1e-3 }),
  named('resnet', 'ResNet-18, 224²', work.onnxImage('resnet18.onnx'), { files: ['resNet'] }),
  named('mobilenet', 'MobileNetV2, 224²', work.onnxImage('random/mobilenet.onnx'), { files: ['mobileNet'] }),
  named('vit', 'ViT-Tiny, 224²', work.onnxImage('random/vit.onnx'), { files: ['vit'] }),
  named('lstm', 'LSTM, 2 layers of 256 both ways, 100 steps', work.onnxLstm(100), { files: ['lstm'] }),
  named('decoder', 'decoder, 6 layers of 384, a token', work.onnxDecoder(32, 32), { files: ['decoder'] }),
];
const onnxGroup = (name, shared) =>
  group(
    name,
    ONNX.map((entry) => ({ ...entry, name: `${name}-${entry.name}` })),
    { libraries: ['fourlane', 'onnxruntime'], ...shared },
  );
const onnx = onnxGroup('onnx', { hasSlowCalls: true });
const onnxFirst = onnxGroup('onnx-first', { mostThreads: 1 });

const TASKS = [
  ['whisper', 'whisper-tiny, 30 s of speech', 'whisper'],
  ['vit', 'ViT-Base, 224²', 'vitBase'],
  ['t5', 't5-small, a token of a translation', 't5'],
];
// At 8 bits the two round differently, so the check only tells a working model from a broken one.
const tasks = group(
  'tasks',
  TASKS.flatMap(([op, title, model]) => [
    named(op, title, work.task(op, 'float32'), { files: [model] }),
    named(`${op}-q8`, `${title}, 8 bits`, work.task(op, 'q8_0'), { files: [model], tolerance: 0.4 }),
  ]),
  { libraries: ['fourlane', 'onnxruntime'], mostThreads: 1, rounds: 5 },
);

const large = group('large', [named('matmul-1024', 'matmul 1024³', work.matmul(1024, 1024, 1024))], {
  libraries: [...FOURLANE_ALONE, 'ceiling'],
});

const PRODUCT_VARIANTS = {
  matmul: variantsOf(
    [
      ['383³', 383, 383, 383],
      ['1000³', 1000, 1000, 1000],
      ['1104³ (10×)', 1104, 1104, 1104],
      ['16 rows by 1024²', 16, 1024, 1024],
      ['1024² by 16 columns', 1024, 1024, 16],
      ['1024×16 by 16×1024', 1024, 16, 1024],
      ['left transposed', 512, 512, 512, ['a']],
      ['right transposed', 512, 512, 512, ['b']],
      ['both transposed', 512, 512, 512, ['a', 'b']],
    ],
    work.matmul,
  ),
  'linear-gelu': variantsOf(
    [
      ['127×383 → 1000', 127, 383, 1000],
      ['7 rows', 7, 384, 1536],
      ['1280 rows (10×)', 1280, 384, 1536],
    ],
    (...sizes) => work.linear(...sizes, { activation: 'gelu' }),
  ),
  'one-row': {
    '383 → 1000': work.linear(1, 383, 1000),
    '6480² (10×)': work.linear(1, 6480, 6480),
    'weight transposed': work.matmul(1, 2048, 2048),
  },
  attention: variantsOf(
    [
      ['383 tokens', 12, 383, 64],
      ['heads of 26', 12, 256, 26],
      ['810 tokens (10×)', 12, 810, 64],
    ],
    work.attention,
  ),
  conv: variantsOf(
    [
      ['61 channels at 53²', 61, 53],
      ['512 channels at 7²', 512, 7],
      ['batch 10 (10×)', 64, 56, 10],
    ],
    work.conv,
  ),
  q8: {
    '127×1000 by 1000²': work.quantizedLinear(127, 1000, 8),
    '1280 rows (10×)': work.quantizedLinear(1280, 1024, 8),
  },
  q4: { '1000²': work.quantizedLinear(1, 1000, 4), '6480² (10×)': work.quantizedLinear(1, 6480, 4) },
};

function passVariants({ op, inputs, axis }) {
  const { shape } = inputs.x;
  const table = [
    ['1000×383', [1000, 383]],
    ['rows of 16', [65536, 16]],
    ['10× the rows', [10 * shape[0], shape[1]]],
    ...(op === 'transpose' ? [] : [['transposed', shape, true]]),
  ];
  return variantsOf(table, (sizes, transposed) => work.pass(op, sizes, { axis, transposed }));
}

const cliffs = group(
  'cliffs',
  [...kernels, ...compressed].flatMap(({ name, title, workload }) => {
    const isPass = workload.op !== 'tinyAdd' && workload.inputs.x?.shape.length === 2 && workload.op !== 'linear';
    const variants = isPass ? passVariants(workload) : PRODUCT_VARIANTS[name];
    // Two sizes of one op would have the same other shapes.
    return variants && name !== 'softmax-short' ? [named(`cliffs-${name}`, title, workload, { variants })] : [];
  }),
  { libraries: ['fourlane'], brief: true },
);

export const SPARSITIES = [0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99];
const SPARSE_FORMATS = [
  ...[[1, 4], ...[4, 8, 16, 32].map((side) => [side, side])].map((blockShape) => ({
    name: blockShape.join('x'),
    title: `${blockShape.join('×')} blocks`,
    format: 'blocks',
    blockShape,
  })),
  { name: 'csr', title: 'CSR', format: 'csr' },
  { name: 'coo', title: 'COO', format: 'coo' },
];
const rowCounts = (make) => [make(128, '128 rows'), make(1, 'one row')].flat();
const ONE_THREAD_SURVEY = { libraries: ['fourlane'], brief: true, mostThreads: 1 };

const sweep = group(
  'sweep',
  rowCounts((rows, words) =>
    SPARSE_FORMATS.map(({ name, title, ...format }) => {
      const table = SPARSITIES.map((sparsity) => [sparsity, sparsity]);
      const variants = variantsOf(table, (sparsity) => work.sparseLinear(rows, 1024, { ...format, sparsity }));
      return named(`sweep-${name}-${rows}`, `${title}, ${words}`, work.linear(rows, 1024, 1024), { variants });
    }),
  ),
  ONE_THREAD_SURVEY,
);

const formats = group(
  'formats',
  rowCounts((rows, words) => {
    const table = ['float16', 'bfloat16', 'q8_0', 'q4_0', 'ternary'].map((format) => [format, format]);
    const variants = variantsOf(table, (format) => work.linear(rows, 2048, 2048, { format }));
    return named(`formats-${rows}`, `${words} by 2048²`, work.linear(rows, 2048, 2048), { variants });
  }),
  ONE_THREAD_SURVEY,
);

// Each runs in a page of its own, because the heap never shrinks.
const heap = group('heap', [
  named('heap-minilm', 'MiniLM, after one call of 128 tokens', work.miniLm(128), { files: ['miniLm'] }),
  named('heap-lm', 'SmolLM2-135M q4_0, after 128 tokens', { ...decode, newTokens: 128 }, { files: ['smolLm'] }),
]);

/** The groups whose cases are raced in every engine. */
export const RACED_GROUPS = ['kernels', 'compressed', 'encoder', 'encoder-q8', 'models', 'training'];

/** The groups of each suite, which has a table and targets of its own and can be run alone. */
export const SUITES = {
  numerics: ['linalg', 'fft'],
  training: ['training', 'sequences'],
  onnx: ['onnx', 'onnx-first'],
  tasks: ['tasks'],
};

export const threadCountsOf = (suite) => (suite === 'onnx' ? [1, 2] : [1]);

export const CASES = [
  kernels,
  compressed,
  encoder,
  quantizedEncoder,
  models,
  training,
  sequences,
  linalg,
  fft,
  onnx,
  onnxFirst,
  tasks,
  large,
  cliffs,
  sweep,
  formats,
  heap,
].flat();
