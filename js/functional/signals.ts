// Along one axis, [batch, channels, length] or [channels, length], as images that are one pixel high.
import { flag, integer, integers, kind, refuse } from '../runtime/parameters.js';
import type { Optional } from '../runtime/signature.js';
import { input, tensor } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { composed, requireRank } from './compose.js';
import type { ConvTransposeOptions, PoolOptions, Sizes } from './spatial.js';
import { bias } from './weights.js';

/** A size along the length; it parses to that of an image, which has `height` on its other axis. */
function sizes(height: number) {
  return kind((value, op, name) => {
    const given = integers.parse(value, op, name);
    return given.length === 1 ? [height, ...given] : refuse(value, op, name, 'one integer');
  });
}

const [steps, margins] = [sizes(1), sizes(0)];
const windowed = [input, steps('kernelSize')] as const;
const windows = [steps('stride'), margins('padding'), flag('ceilMode')] as const;

function asImage(x: Tensor, run: (image: Tensor) => Tensor): Tensor {
  requireRank(x, 'input', 2, 3);
  return run(x.unsqueeze(-2)).squeeze(-2);
}

/** The transpose of `conv1d`, which lengthens a signal. `weight` is [in, out / groups, size]. */
export const convTranspose1d: (
  input: Tensor,
  weight: Tensor,
  ...rest: Optional<Tensor | null, ConvTransposeOptions>
) => Tensor = composed(
  'convTranspose1d',
  [input, tensor('weight')],
  [bias, steps('stride'), margins('padding'), margins('outputPadding'), steps('dilation'), integer('groups')],
  (x, weight, bias, stride, padding, outputPadding, dilation, groups) => {
    requireRank(weight, 'weight', 3);
    const options = { bias, stride, padding, outputPadding, dilation, groups };
    return asImage(x, (image) => image.convTranspose2d(weight.unsqueeze(2), options));
  },
);

type Pool<Extra> = (input: Tensor, kernelSize: Sizes, ...rest: Optional<Sizes | null, PoolOptions & Extra>) => Tensor;

/** The greatest value in each window of the last axis. */
export const maxPool1d: Pool<{ dilation?: Sizes }> = composed(
  'maxPool1d',
  windowed,
  [...windows, steps('dilation')],
  (x, size, stride, padding, ceilMode, dilation) =>
    asImage(x, (image) => image.maxPool2d(size, { stride, padding, ceilMode, dilation })),
);

/** The mean of each window of the last axis. Padding counts as zeros, unless `countIncludePad` is false. */
export const avgPool1d: Pool<{ countIncludePad?: boolean }> = composed(
  'avgPool1d',
  windowed,
  [...windows, flag('countIncludePad')],
  (x, size, stride, padding, ceilMode, countIncludePad) =>
    asImage(x, (image) => image.avgPool2d(size, { stride, padding, ceilMode, countIncludePad })),
);

/** Averages the last axis down to `outputSize`. */
export const adaptiveAvgPool1d: (input: Tensor, outputSize: Sizes) => Tensor = composed(
  'adaptiveAvgPool1d',
  [input, steps('outputSize')],
  [],
  (x, size) => asImage(x, (image) => image.adaptiveAvgPool2d(size)),
);
