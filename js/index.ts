/**
 * Tensors for browsers and Node, on WebAssembly SIMD.
 *
 * @module fourlane
 */
import { installMembers } from './members.js';

export { checkpoint } from './autograd/checkpoint.js';
export { customGrad } from './autograd/custom.js';
export { grad, noGrad } from './autograd/grad.js';
export type { GradOptions } from './autograd/grad.js';
export { hessian, jacobian } from './autograd/jacobian.js';
export * from './errors.js';
export type { SoftmaxOptions } from './functional/activations.js';
export { fuse } from './functional/fuse.js';
export type { GridSampleOptions } from './functional/grid-sample.js';
export type { SampleOptions, SortOptions } from './functional/indexing.js';
export type { ClassLossOptions, LossOptions } from './functional/losses.js';
export type { AttentionOptions, InstanceNormOptions, NormOptions, RopeOptions } from './functional/networks.js';
export type {
  Distinct,
  QuantileOptions,
  SearchOptions,
  UniqueForms,
  UniqueOptions,
} from './functional/order-statistics.js';
export type { DistanceOptions, ZeroPoints } from './functional/products.js';
export type { Ranked } from './functional/ranked.js';
export type { CastOption, ReduceOptions, VarianceOptions } from './functional/reductions.js';
export type {
  ConvOptions,
  ConvTransposeOptions,
  InterpolateOptions,
  PoolOptions,
  Sizes,
} from './functional/spatial.js';
export type { CovarianceOptions } from './functional/statistics.js';
export type { Activation, FusedOptions, Weight } from './functional/weights.js';
/** @internal */
export { internals } from './internals.js';
export { F, Ops } from './members.js';
export { QuantizedTensor } from './quantized/quantized-tensor.js';
export type { QuantizedFormat, QuantizeFormat } from './quantized/quantized-tensor.js';
export type { Leak } from './runtime/leaks.js';
export { memory } from './runtime/memory.js';
export type { MemoryInfo } from './runtime/memory.js';
export { Owner } from './runtime/owned.js';
export type { Owned } from './runtime/owned.js';
export type { Dims, ShapeLike } from './runtime/parameters.js';
export { info, isReady, ready } from './runtime/ready.js';
export type { Info, ReadyOptions } from './runtime/ready.js';
export { scope } from './runtime/scope.js';
export type { Optional } from './runtime/signature.js';
export type { TypedArray } from './runtime/values.js';
export { BlockSparseTensor } from './sparse/block.js';
export type { BlockLayout, BlockOptions } from './sparse/block.js';
export { CooTensor } from './sparse/coo.js';
export { CsrTensor } from './sparse/csr.js';
export { SparseTensor } from './sparse/sparse-tensor.js';
export type { SparsityType } from './sparse/sparse-tensor.js';
export type { SparseValues } from './sparse/stored.js';
export type { CompressedTensor } from './tensor/compressed.js';
export type { ShapeOption } from './tensor/data-factories.js';
export type { DType, TypedArrayOf } from './tensor/dtype.js';
export type { RandomIntOptions } from './tensor/factories.js';
export type { FactoryArguments, FactoryOptions } from './tensor/factory.js';
export type { ImageLike } from './tensor/images.js';
export type { IndexArray, IndexSpec, Indices, MaskArray } from './tensor/indices.js';
export type { BackwardOptions, GraphOptions } from './tensor/methods.js';
export type { Operand, Scalar } from './tensor/operation.js';
export { Random } from './tensor/random.js';
export type { RandomOptions } from './tensor/random.js';
export type { TensorData } from './tensor/staging.js';
export { Tensor } from './tensor/tensor.js';

/** Shapes and nested arrays in plain JavaScript, after ONNX Runtime's OrtUtil. They work before `ready()` too. */
export * as Shapes from './shapes.js';

installMembers();
