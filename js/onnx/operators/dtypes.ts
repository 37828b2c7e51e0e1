// ONNX gives a result the type of its input, where PyTorch's rules often widen it.
import type { Tensor } from '../../index.js';
import type { Host } from '../values.js';

export const isFloat = ({ dtype }: Tensor | Host): boolean => dtype.includes('float');

export const typedLike = (result: Tensor, { dtype }: Tensor | Host): Tensor =>
  result.dtype === dtype ? result : result.to(dtype);

/** In a float type that holds its values, and the steps of a computation on them. */
export const asExactFloat = (x: Tensor): Tensor =>
  x.dtype === 'float32' ? x : x.to(x.dtype.endsWith('float16') ? 'float32' : 'float64');

/** A half as float32, so that a result of several steps is rounded once. */
export const widened = (x: Tensor): Tensor => (x.dtype.endsWith('float16') ? x.to('float32') : x);

/** In one of the two types that every kernel takes, the extensions' too. Unlike `asExactFloat`, it may round. */
export const asKernelFloat = (x: Tensor): Tensor => x.to(x.dtype === 'float64' ? 'float64' : 'float32');
