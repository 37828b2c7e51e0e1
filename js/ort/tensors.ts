// Copies between onnxruntime's tensors, which live in JavaScript, and fourlane's.
import { Tensor as OrtTensor } from 'onnxruntime-common';
import { ArgumentError, type DType, DTypeError, ShapeError, Tensor } from '../index.js';
import { bytesOf } from '../support/bytes.js';
import { show } from '../support/values.js';

/** The types that both have. Of a Uint16Array, onnxruntime makes a Float16Array where the engine has one. */
const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
  int4: Uint8Array,
  uint4: Uint8Array,
} satisfies Partial<Record<DType & OrtTensor.Type, unknown>>;

const isShared = (type: string): type is keyof typeof ARRAYS => Object.hasOwn(ARRAYS, type);

/**
 * A tensor of the open scope. An application may hold several copies of onnxruntime-common, so a feed is known by its
 * fields and not by its class.
 */
export function fromFeed(name: string, feed: OrtTensor, wanted: string): Tensor {
  const label = `run: the input ${show(name)}`;
  const { type, dims, location = 'cpu' }: Partial<OrtTensor> = Object(feed);
  if (!type || !Array.isArray(dims)) throw new ArgumentError(`${label} must be an ort.Tensor, not ${show(feed)}`);
  if (location === 'none') throw new ArgumentError(`${label} has been disposed`);
  if (!location.startsWith('cpu')) throw new ArgumentError(`${label} must be on the CPU, not in a ${location}`);
  if (!isShared(type)) throw new DTypeError(`${label} must be ${wanted || 'of a supported type'}, not ${type}`);
  const { data } = feed;
  if (!ArrayBuffer.isView(data)) throw new ArgumentError(`${label} must hold a typed array, not ${show(data)}`);
  try {
    // To onnxruntime any byte but 0 is true.
    if (type === 'bool') return Tensor.fromByteArray(data, { dtype: 'uint8', shape: dims }).to('bool');
    return Tensor.fromByteArray(data, { dtype: type, shape: dims });
  } catch (cause) {
    throw cause instanceof ShapeError ? new ShapeError(`${label} is faulty: ${cause.message}`, { cause }) : cause;
  }
}

/** A copy of a result: in `target`, if the caller has allocated one. */
export function toResult(name: string, result: unknown, target: OrtTensor | null): OrtTensor {
  const label = `run: the output ${show(name)}`;
  if (!(result instanceof Tensor)) throw new DTypeError(`${label} is not a tensor; run the model with fourlane/onnx`);
  const { dtype, shape } = result;
  if (!isShared(dtype)) throw new DTypeError(`${label} is ${dtype}, which an ort.Tensor cannot hold`);
  if (!target) return new OrtTensor(dtype, new ARRAYS[dtype](result.toByteArray().buffer), [...shape]);
  if (target.type !== dtype) throw new DTypeError(`${label} is ${dtype}, but its fetch is ${target.type}`);
  if (String(target.dims) !== String(shape)) {
    throw new ShapeError(`${label} has shape ${show(shape)}, but its fetch has ${show(target.dims)}`);
  }
  bytesOf(target.data as ArrayBufferView).set(result.toByteArray());
  return target;
}
