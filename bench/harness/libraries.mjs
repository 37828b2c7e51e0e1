const KERNELS = 'matmul linear attention conv softmax layerNorm gelu tanh add sum transpose chain tinyAdd'.split(' ');
const TRAINING = ['training', 'transformer', 'lstm'];
const LINALG = ['solve', 'inv', 'cholesky', 'qr', 'eigh', 'svd'];

/**
 * Everything that is timed, by its module's name in libraries/. `package` marks a peer, and `ops` saves opening the
 * page of a library that has nothing to do. `spinsLong` marks those whose idle threads spin for tens of milliseconds.
 */
export const LIBRARIES = {
  fourlane: { title: 'fourlane' },
  onnxruntime: {
    title: 'onnxruntime-web',
    package: 'onnxruntime-web',
    ops: [...KERNELS, 'matmulFloat64', 'matmulInteger', 'miniLm', 'resNet', 'onnx', 'whisper', 't5', 'vit'],
    spinsLong: true,
  },
  tfjs: { title: 'TensorFlow.js', package: '@tensorflow/tfjs-backend-wasm', ops: [...KERNELS, ...TRAINING] },
  jax: {
    title: 'jax-js',
    package: '@jax-js/jax',
    ops: [...KERNELS, 'matmulFloat64', 'matmulInteger', ...TRAINING, ...LINALG, 'rfft'],
  },
  numpy: {
    title: 'numpy-ts',
    package: 'numpy-ts',
    ops: [...KERNELS, 'matmulFloat64', 'matmulInteger', ...LINALG, 'rfft'],
    mostThreads: 1,
  },
  'ml-matrix': { title: 'ml-matrix', package: 'ml-matrix', ops: LINALG, mostThreads: 1 },
  pffft: { title: 'PFFFT', package: '@echogarden/pffft-wasm', ops: ['rfft'], mostThreads: 1 },
  wllama: { title: 'wllama', package: '@wllama/wllama', ops: ['decode', 'prompt'], spinsLong: true },
  ceiling: { title: 'register loop', ops: ['matmul'] },
  node: { title: 'fourlane in Node', module: 'fourlane' },
};

export const isPeer = (library) => 'package' in LIBRARIES[library];
export const isFourlane = (library) => library === 'fourlane' || library === 'node';

/** Node has had relaxed SIMD since version 21. */
export function buildFor(library, build) {
  return library === 'node' && parseInt(process.versions.node) < 21 ? 'simd128' : build;
}

export const binaryName = (build, threads) => (threads > 1 ? `${build}-threads` : build);
