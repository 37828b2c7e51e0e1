// ONNX gives a result the type of its input, where PyTorch's rules often widen it.
import type { Tensor } from '../../index.js';
import type { Host } from '../values.js';

export const isFloat = ({ dtype }: Tensor | Host): boolean => dtype.includes('float');

export const typedLike = (result: Tensor, { dtype }: Tensor | Host): Tensor =>
  result.dtype === dtype ? result : result.to(dtype);

/** In a float type that holds its values, and the steps of a computation on them. */
export const widened = (x: Tensor): Tensor =>
  x.dtype === 'float32' ? x : x.to(x.dtype.endsWith('float16') ? 'float32' : 'float64');
