// Written by `npm run border` from src/bindings. Change those, not this.
import { type Binding, type Code, enumerators, type List, type Passed } from './wire.js';

export const DType = enumerators('DType', [
  'bool',
  'uint8',
  'int8',
  'int16',
  'int32',
  'int64',
  'float16',
  'bfloat16',
  'float32',
  'float64',
  'int4',
  'uint4',
  'ternary',
]);

export const Elementwise = enumerators('Elementwise', [
  'abs',
  'neg',
  'sign',
  'sqrt',
  'rsqrt',
  'square',
  'reciprocal',
  'exp',
  'expm1',
  'log',
  'log1p',
  'log2',
  'log10',
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'sinh',
  'cosh',
  'tanh',
  'asinh',
  'acosh',
  'atanh',
  'erf',
  'erfc',
  'lgamma',
  'digamma',
  'trigamma',
  'floor',
  'ceil',
  'round',
  'trunc',
  'isNaN',
  'isInf',
  'isFinite',
  'replaceNaN',
  'replaceInf',
  'logicalNot',
  'bitwiseNot',
  'relu',
  'prelu',
  'elu',
  'sigmoid',
  'hardsigmoid',
  'hardswish',
  'silu',
  'gelu',
  'geluTanh',
  'geluQuick',
  'geluFast',
  'softplus',
  'mish',
  'add',
  'sub',
  'mul',
  'div',
  'floorDivide',
  'truncDivide',
  'remainder',
  'fmod',
  'pow',
  'atan2',
  'hypot',
  'copysign',
  'maximum',
  'minimum',
  'logaddexp',
  'eq',
  'ne',
  'lt',
  'le',
  'gt',
  'ge',
  'logicalAnd',
  'logicalOr',
  'logicalXor',
  'bitwiseAnd',
  'bitwiseOr',
  'bitwiseXor',
  'shiftLeft',
  'shiftRight',
  'where',
  'clamp',
  'lerp',
  'maskedFill',
  'roundAway',
  'pickMax',
  'pickMin',
  'clip',
  'bump',
  'positive',
  'reluBack',
  'preluBack',
]);

export const ErrorKind = enumerators('ErrorKind', ['shape', 'dType', 'argument', 'deleted', 'grad', 'outOfMemory']);

export const Combination = enumerators('Combination', ['prod', 'amax', 'amin']);

export const QuantizedFormat = enumerators('QuantizedFormat', [
  'q8_0',
  'q4_0',
  'ternary',
  'q4_1',
  'q5_0',
  'q5_1',
  'q4_k',
  'q5_k',
  'q6_k',
]);

export const ComputeMode = enumerators('ComputeMode', ['byRows', 'byProduct', 'byDifferences']);

export const IndexKind = enumerators('IndexKind', ['integer', 'range', 'ellipsis', 'newAxis', 'tensor']);

export const Interpolation = enumerators('Interpolation', ['nearest', 'bilinear', 'bicubic', 'linear']);

export const PadMode = enumerators('PadMode', ['constant', 'reflect', 'replicate', 'circular']);

export const Reduction = enumerators('Reduction', ['none', 'mean', 'sum']);

export const ByteDot = enumerators('ByteDot', ['absent', 'sevenBits', 'unsigned', 'signed']);

export interface Bindings {
  adamStep: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      number,
      number,
      number,
      number,
      number,
      boolean,
      boolean,
    ],
    number
  >;
  adaptiveAvgPool2d: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  addProduct: Binding<
    [number, number, number, number, number, number, number, number, number, number, number, number],
    number
  >;
  addToLeaves: Binding<[Passed<'Traversal'>], number>;
  addressOf: Binding<[Passed<'Tensor'> | undefined], number>;
  advanceTraversal: Binding<[Passed<'Traversal'>], number>;
  all: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean], Code<'Tensor'>>;
  allclose: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number, number, boolean], number>;
  amax: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean], Code<'Tensor'>>;
  amin: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean], Code<'Tensor'>>;
  any: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean], Code<'Tensor'>>;
  apply: Binding<
    [Passed<'Elementwise'>, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  applyFused: Binding<[List<number>, List<Passed<'Tensor'>>], Code<'Tensor'>>;
  applyInFloat32: Binding<
    [Passed<'Elementwise'>, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  applyWithNumber: Binding<[Passed<'Elementwise'>, Passed<'Tensor'> | undefined, number], Code<'Tensor'>>;
  arange: Binding<[number, number, number, Passed<'DType'>], Code<'Tensor'>>;
  argExtreme: Binding<[Passed<'Tensor'> | undefined, number | undefined, boolean, boolean], Code<'Tensor'>>;
  argsort: Binding<[Passed<'Tensor'> | undefined, number, boolean], Code<'Tensor'>>;
  assign: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], number>;
  assignAll: Binding<[List<Passed<'Tensor'>>, List<Passed<'Tensor'>>], number>;
  avgPool2d: Binding<
    [Passed<'Tensor'> | undefined, List<number>, List<number>, List<number>, boolean, boolean, number | undefined],
    Code<'Tensor'>
  >;
  batchNorm: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      number,
    ],
    Code<'Tensor'>
  >;
  beginReplay: Binding<[Passed<'Traversal'>, Passed<'Tensor'> | undefined], Code<'Traversal'>>;
  beginTraversal: Binding<
    [Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, List<Passed<'Tensor'>>, boolean, boolean],
    Code<'Traversal'>
  >;
  beginWrite: Binding<[Passed<'Tensor'> | undefined], number>;
  bigint: Binding<[bigint], Code<'Tensor'>>;
  binaryCrossEntropyWithLogits: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Reduction'>,
    ],
    Code<'Tensor'>
  >;
  boolean: Binding<[boolean], Code<'Tensor'>>;
  byteDot: Binding<[], Code<'ByteDot'>>;
  bytesInUse: Binding<[], number>;
  cat: Binding<[List<Passed<'Tensor'>>, number], Code<'Tensor'>>;
  cdist: Binding<
    [Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number, Passed<'ComputeMode'>],
    Code<'Tensor'>
  >;
  checkStep: Binding<[Passed<'Tensor'> | undefined], number>;
  chunk: Binding<[Passed<'Tensor'> | undefined, number, number], Code<'Tensors'>>;
  clone: Binding<[Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  contiguous: Binding<[Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  convTranspose2d: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      List<number>,
      List<number>,
      List<number>,
      List<number>,
      number,
    ],
    Code<'Tensor'>
  >;
  convolve: Binding<
    [
      number,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      List<number>,
      List<number>,
      List<number>,
      number,
      Passed<'Elementwise'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  cosineSimilarity: Binding<
    [Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number, number],
    Code<'Tensor'>
  >;
  crossEntropy: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      number,
      Passed<'Reduction'>,
      number,
    ],
    Code<'Tensor'>
  >;
  cumprod: Binding<[Passed<'Tensor'> | undefined, number, Passed<'DType'> | undefined], Code<'Tensor'>>;
  cumsum: Binding<[Passed<'Tensor'> | undefined, number, Passed<'DType'> | undefined], Code<'Tensor'>>;
  currentStream: Binding<[], number>;
  describe: Binding<[Passed<'Tensor'> | undefined], number>;
  detach: Binding<[Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  diagonal: Binding<[Passed<'Tensor'> | undefined, number, number, number], Code<'Tensor'>>;
  dropout: Binding<[Passed<'Tensor'> | undefined, number, Passed<'Random'>], Code<'Tensor'>>;
  einsum: Binding<[List<number>, List<Passed<'Tensor'>>], Code<'Tensor'>>;
  elementAt: Binding<[Passed<'Tensor'> | undefined, number], number>;
  elementCount: Binding<[List<number>], number>;
  embedding: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  empty: Binding<[List<number>, Passed<'DType'>], Code<'Tensor'>>;
  endReplay: Binding<[Passed<'Traversal'>, Passed<'Traversal'>], number>;
  errorKind: Binding<[], Code<'ErrorKind'>>;
  errorMessage: Binding<[], number>;
  evaluate: Binding<[Passed<'Elementwise'>, number, number, number], number>;
  exchangeGradEnabled: Binding<[boolean], number>;
  expand: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  exported: Binding<[Passed<'Tensor'> | undefined, Passed<'DType'>, Passed<'DType'>], Code<'Tensor'>>;
  extreme: Binding<[Passed<'Tensor'> | undefined, number, boolean, boolean], Code<'Tensors'>>;
  eye: Binding<[number, Passed<'DType'>], Code<'Tensor'>>;
  flatten: Binding<[Passed<'Tensor'> | undefined, number, number], Code<'Tensor'>>;
  flip: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  foldExtreme: Binding<[Passed<'Elementwise'>, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  freeGraph: Binding<[Passed<'Traversal'>], number>;
  full: Binding<[List<number>, number, Passed<'DType'>], Code<'Tensor'>>;
  gather: Binding<[Passed<'Tensor'> | undefined, number, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  giveGradient: Binding<[Passed<'Traversal'>, number, Passed<'Tensor'> | undefined], number>;
  gradientOf: Binding<[Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  gradientsOf: Binding<[Passed<'Traversal'>, List<Passed<'Tensor'>>], Code<'Tensors'>>;
  groupNorm: Binding<
    [Passed<'Tensor'> | undefined, number, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number],
    Code<'Tensor'>
  >;
  index: Binding<[Passed<'Tensor'> | undefined, List<number | Passed<'Tensor'>>], Code<'Tensor'>>;
  indexAdd: Binding<
    [
      Passed<'Tensor'> | undefined,
      number,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  indexSelect: Binding<[Passed<'Tensor'> | undefined, number, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  interpolate: Binding<
    [Passed<'Tensor'> | undefined, List<number>, List<number>, Passed<'Interpolation'>, boolean, boolean],
    Code<'Tensor'>
  >;
  isRecorded: Binding<[Passed<'Tensor'> | undefined], number>;
  layerNorm: Binding<
    [Passed<'Tensor'> | undefined, List<number>, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number],
    Code<'Tensor'>
  >;
  linear: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Elementwise'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  linspace: Binding<[number, number, number, Passed<'DType'>], Code<'Tensor'>>;
  liveHandles: Binding<[], number>;
  logSoftmax: Binding<[Passed<'Tensor'> | undefined, number, Passed<'DType'> | undefined], Code<'Tensor'>>;
  logsumexp: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean], Code<'Tensor'>>;
  maskedSelect: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  matmul: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  matmulInteger: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  maxPool2d: Binding<
    [Passed<'Tensor'> | undefined, List<number>, List<number>, List<number>, List<number>, boolean],
    Code<'Tensor'>
  >;
  mean: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean, Passed<'DType'> | undefined], Code<'Tensor'>>;
  mseLoss: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, Passed<'Reduction'>], Code<'Tensor'>>;
  multinomial: Binding<[Passed<'Tensor'> | undefined, number, boolean, Passed<'Random'>], Code<'Tensor'>>;
  narrow: Binding<[Passed<'Tensor'> | undefined, number, number, number], Code<'Tensor'>>;
  needsGradient: Binding<[Passed<'Traversal'>, number], number>;
  nextFloat: Binding<[Passed<'Random'>], number>;
  nextGaussian: Binding<[Passed<'Random'>], number>;
  nextHandle: Binding<[number], number>;
  nextInt: Binding<[Passed<'Random'>, number], number>;
  nllLoss: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      number,
      Passed<'Reduction'>,
    ],
    Code<'Tensor'>
  >;
  nodeCount: Binding<[], number>;
  nonzero: Binding<[Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  norm: Binding<[Passed<'Tensor'> | undefined, number, List<number>, boolean], Code<'Tensor'>>;
  normalize: Binding<[Passed<'Tensor'> | undefined, number, number, number], Code<'Tensor'>>;
  number: Binding<[number], Code<'Tensor'>>;
  oneHot: Binding<[Passed<'Tensor'> | undefined, number], Code<'Tensor'>>;
  outer: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  pad: Binding<
    [Passed<'Tensor'> | undefined, List<number>, List<number>, Passed<'PadMode'>, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  pausedValues: Binding<[Passed<'Traversal'>, number], Code<'Tensors'>>;
  peakBytes: Binding<[], number>;
  permute: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  prelu: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  prod: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean, Passed<'DType'> | undefined], Code<'Tensor'>>;
  quantizedAppendBytes: Binding<[Passed<'QuantizedTensor'>, Passed<'Tensor'> | undefined], number>;
  quantizedAppendRows: Binding<[Passed<'QuantizedTensor'>, Passed<'Tensor'> | undefined], number>;
  quantizedEmbedding: Binding<[Passed<'Tensor'> | undefined, Passed<'QuantizedTensor'>], Code<'Tensor'>>;
  quantizedFinish: Binding<[Passed<'QuantizedTensor'>], Code<'QuantizedTensor'>>;
  quantizedLinear: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'QuantizedTensor'>,
      Passed<'Tensor'> | undefined,
      Passed<'Elementwise'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  quantizedRowBytes: Binding<[Passed<'QuantizedFormat'>, number], number>;
  quantizedStart: Binding<[List<number>, Passed<'QuantizedFormat'>], Code<'QuantizedTensor'>>;
  quantizedToBytes: Binding<[Passed<'QuantizedTensor'>], Code<'Tensor'>>;
  quantizedToDense: Binding<[Passed<'QuantizedTensor'>], Code<'Tensor'>>;
  randn: Binding<[List<number>, number, number, Passed<'DType'>, Passed<'Random'>], Code<'Tensor'>>;
  randomInt: Binding<[List<number>, bigint, bigint, Passed<'DType'>, Passed<'Random'>], Code<'Tensor'>>;
  randperm: Binding<[number, Passed<'DType'>, Passed<'Random'>], Code<'Tensor'>>;
  recordCheckpoint: Binding<[Passed<'Tensor'> | undefined, List<Passed<'Tensor'>>, number, number], Code<'Tensor'>>;
  recordCustom: Binding<[Passed<'Tensor'> | undefined, List<Passed<'Tensor'>>, number], Code<'Tensor'>>;
  recur: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    number
  >;
  recurBack: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    number
  >;
  release: Binding<[number], number>;
  requiresGrad: Binding<[Passed<'Tensor'> | undefined], number>;
  reserveArguments: Binding<[number], number>;
  reshape: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  rmsNorm: Binding<
    [Passed<'Tensor'> | undefined, List<number>, Passed<'Tensor'> | undefined, number | undefined],
    Code<'Tensor'>
  >;
  roll: Binding<[Passed<'Tensor'> | undefined, List<number>, List<number>], Code<'Tensor'>>;
  rope: Binding<
    [Passed<'Tensor'> | undefined, number, number, boolean, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  sample: Binding<[Passed<'Tensor'> | undefined, number, number, number, Passed<'Random'>], Code<'Tensor'>>;
  scaleGradient: Binding<[Passed<'Tensor'> | undefined, number], number>;
  scaledDotProductAttention: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      boolean,
      number | undefined,
      number,
      Passed<'Random'>,
    ],
    Code<'Tensor'>
  >;
  scatter: Binding<
    [Passed<'Tensor'> | undefined, number, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  scatterAdd: Binding<
    [Passed<'Tensor'> | undefined, number, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined],
    Code<'Tensor'>
  >;
  scatterCombined: Binding<
    [
      Passed<'Tensor'> | undefined,
      number,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Combination'>,
    ],
    Code<'Tensor'>
  >;
  searchSorted: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, boolean], Code<'Tensor'>>;
  seedStream: Binding<[bigint], number>;
  selectRanks: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  set: Binding<[Passed<'Tensor'> | undefined, List<number | Passed<'Tensor'>>, Passed<'Tensor'> | undefined], number>;
  setRequiresGrad: Binding<[Passed<'Tensor'> | undefined, boolean], number>;
  sgdStep: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      Passed<'Tensor'> | undefined,
      number,
      number,
      number,
      number,
      boolean,
      boolean,
    ],
    number
  >;
  softmax: Binding<[Passed<'Tensor'> | undefined, number, Passed<'DType'> | undefined], Code<'Tensor'>>;
  sort: Binding<[Passed<'Tensor'> | undefined, number, boolean], Code<'Tensors'>>;
  sparseBytes: Binding<[Passed<'SparseTensor'>], number>;
  sparseCoordinates: Binding<[Passed<'SparseTensor'>], Code<'Tensor'>>;
  sparseCount: Binding<[Passed<'SparseTensor'>], number>;
  sparseFromCoordinates: Binding<
    [Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, List<number>],
    Code<'SparseTensor'>
  >;
  sparseFromDense: Binding<[Passed<'Tensor'> | undefined, List<number>, number | undefined], Code<'SparseTensor'>>;
  sparseFromRows: Binding<
    [Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, List<number>],
    Code<'SparseTensor'>
  >;
  sparseLinear: Binding<
    [
      Passed<'Tensor'> | undefined,
      Passed<'SparseTensor'>,
      Passed<'Tensor'> | undefined,
      Passed<'Elementwise'> | undefined,
      Passed<'Tensor'> | undefined,
    ],
    Code<'Tensor'>
  >;
  sparseMatmul: Binding<[Passed<'SparseTensor'>, Passed<'Tensor'> | undefined, boolean], Code<'Tensor'>>;
  sparseOffsets: Binding<[Passed<'SparseTensor'>], Code<'Tensor'>>;
  sparseRowStarts: Binding<[Passed<'SparseTensor'>], Code<'Tensor'>>;
  sparseToDense: Binding<[Passed<'SparseTensor'>], Code<'Tensor'>>;
  sparseValues: Binding<[Passed<'SparseTensor'>], Code<'Tensor'>>;
  split: Binding<[Passed<'Tensor'> | undefined, number, number], Code<'Tensors'>>;
  splitWithSizes: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined, number], Code<'Tensors'>>;
  squeeze: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  stack: Binding<[List<Passed<'Tensor'>>, number], Code<'Tensor'>>;
  std: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean, number], Code<'Tensor'>>;
  sum: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean, Passed<'DType'> | undefined], Code<'Tensor'>>;
  takeDeadClosure: Binding<[], number>;
  takeFailure: Binding<[], number>;
  tile: Binding<[Passed<'Tensor'> | undefined, List<number>], Code<'Tensor'>>;
  to: Binding<[Passed<'Tensor'> | undefined, Passed<'DType'>], Code<'Tensor'>>;
  topk: Binding<[Passed<'Tensor'> | undefined, number, number, boolean], Code<'Tensors'>>;
  transpose: Binding<[Passed<'Tensor'> | undefined, number, number], Code<'Tensor'>>;
  tril: Binding<[Passed<'Tensor'> | undefined, number], Code<'Tensor'>>;
  triu: Binding<[Passed<'Tensor'> | undefined, number], Code<'Tensor'>>;
  unfold: Binding<[Passed<'Tensor'> | undefined, number, number, number], Code<'Tensor'>>;
  uniform: Binding<[List<number>, number, number, Passed<'DType'>, Passed<'Random'>], Code<'Tensor'>>;
  unsqueeze: Binding<[Passed<'Tensor'> | undefined, number], Code<'Tensor'>>;
  var: Binding<[Passed<'Tensor'> | undefined, List<number>, boolean, number], Code<'Tensor'>>;
  withGradientOf: Binding<[Passed<'Tensor'> | undefined, Passed<'Tensor'> | undefined], Code<'Tensor'>>;
  zeroGrad: Binding<[Passed<'Tensor'> | undefined], number>;
}
