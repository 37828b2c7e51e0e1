import { F, internals, scope } from '../index.js';
import type { Optional, Tensor } from '../index.js';
import { computeType, numberKind, signature, tensors } from './arguments.js';

const parse = signature(
  'clipGradNorm',
  [tensors('parameters'), numberKind('a number from 0', (value) => value >= 0)('maxNorm')],
  [numberKind('a positive number', (value) => value > 0)('normType', 2)],
);

/**
 * Scales the gradients of `parameters` in place, so that their joint norm is at most `maxNorm`. It returns the norm
 * from before; if that is not finite, skip the step. `normType` is the norm's p: 2 by default, `Infinity` too.
 */
export function clipGradNorm(
  parameters: readonly Tensor[],
  maxNorm: number,
  ...rest: Optional<number, { normType?: number }>
): number {
  const [given, , p] = parse([parameters, maxNorm, ...rest]);
  return scope(() => {
    const gradients = [...new Set(given)].map((parameter) => parameter.grad()).filter((gradient) => gradient !== null);
    const filled = gradients.filter(({ size }) => size > 0);
    if (filled.length === 0) return 0;
    const norms = filled.map((gradient) => scope(() => gradient.to(computeType(gradient)).norm({ p })));
    const total = F.stack(norms).norm({ p }).item();
    const scale = maxNorm / (total + 1e-6);
    if (scale >= 1 || maxNorm === Infinity) return total;
    for (const parameter of new Set(given)) internals.updates.scaleGradient('clipGradNorm', parameter, scale);
    return total;
  });
}
