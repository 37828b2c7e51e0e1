// Normalizations.
import { type DType, F, fuse, ShapeError, type Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { typeNamed } from '../types.js';
import { lastAxes, wrapAxis } from './axes.js';
import { typedLike, widened } from './dtypes.js';
import { choice, flag, int, numbers, operator, type Operators, real, required, unused } from './operator.js';

const epsilon = real(1e-5);
/** Statistics are computed in float32 at least, so this decides only the dtype in which they are given out. */
const stash_type = choice(1, 10, 11, 16);

const hasShape = ({ shape }: Tensor, expected: readonly number[]) => String(shape) === String(expected);

function batchNorm(x: Tensor, [scale, bias, mean, variance]: Tensor[], eps: number): Tensor {
  if (x.ndim === 1) return batchNorm(x.unsqueeze(1), [scale, bias, mean, variance], eps).squeeze(1);
  const wide = widened(x);
  // The kernel takes parameters of the dtype of its input, which ONNX does not ask for.
  const options = { weight: typedLike(scale, wide), bias: typedLike(bias, wide), eps };
  return F.batchNorm(wide, typedLike(mean, wide), typedLike(variance, wide), options).to(x.dtype);
}

const BATCH_INPUTS = ['tensor', 'tensor', 'tensor', 'tensor', 'tensor'] as const;

/** Before opset 14, a node that trains is one with more outputs. */
const earlyBatchNorm = (since: number, attributes = {}) =>
  operator({
    since,
    inputs: BATCH_INPUTS,
    attributes: { epsilon, momentum: unused, spatial: flag(true), ...attributes },
    refuse: (_, { outputs }) => outputs.slice(1).some(Boolean) && 'in training mode before opset 14',
    run([x, ...parameters], { epsilon, spatial }) {
      if (spatial) return batchNorm(x, parameters, epsilon);
      return batchNorm(
        x.flatten(1),
        parameters.map((each) => each.flatten()),
        epsilon,
      ).reshape(x.shape);
    },
  });

function groupNorm(x: Tensor, groups: number, weight: Tensor, bias: Tensor, eps: number): Tensor {
  return x.size === 0 ? x : F.groupNorm(x, groups, { weight, bias, eps });
}

const groupNormRow = (since: number, perChannel: (parameter: Tensor, repeats: number) => Tensor) =>
  operator({
    since,
    inputs: ['tensor', 'tensor', 'tensor'],
    attributes: { epsilon, num_groups: required(int()), stash_type },
    run([x, scale, bias], { epsilon, num_groups }) {
      const repeats = Math.floor(x.shape[1] / num_groups);
      return groupNorm(x, num_groups, perChannel(scale, repeats), perChannel(bias, repeats), epsilon);
    },
  });

/** As in `F.layerNorm`, but the parameters need only broadcast to `x`. */
function layerNorm(x: Tensor, shape: readonly number[], weight: Tensor, bias: Tensor | undefined, eps: number): Tensor {
  if (hasShape(weight, shape) && (!bias || hasShape(bias, shape))) return F.layerNorm(x, shape, { weight, bias, eps });
  const scaled = F.layerNorm(widened(x), shape, { eps }).mul(weight.expand(x.shape));
  return (bias ? scaled.add(bias.expand(x.shape)) : scaled).to(x.dtype);
}

const damped = fuse((x, means, alpha, bias, power) => x.mul(means.mul(alpha).add(bias).pow(power)));

export const NORMS: Operators = {
  BatchNormalization: [
    earlyBatchNorm(6, { is_test: required(choice(1)) }),
    earlyBatchNorm(7),
    operator({
      since: 14,
      inputs: BATCH_INPUTS,
      attributes: { epsilon, momentum: real(0.9), training_mode: flag(false) },
      run([x, scale, bias, ...running], { epsilon, momentum, training_mode }) {
        if (!training_mode) return batchNorm(x, [scale, bias, ...running], epsilon);
        const channels = widened(x).reshape([x.shape[0], x.shape[1] ?? 1, countOf(x.shape.slice(2))]);
        const current = [channels.mean([0, 2]), channels.var({ dims: [0, 2], correction: 0 })];
        return [
          batchNorm(x, [scale, bias, ...current], epsilon),
          ...running.map((old, place) =>
            widened(old)
              .mul(momentum)
              .add(current[place].mul(1 - momentum))
              .to(old.dtype),
          ),
        ];
      },
    }),
  ],
  InstanceNormalization: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor'],
    attributes: { epsilon, consumed_inputs: unused },
    run: ([x, scale, bias], { epsilon }) => groupNorm(x, x.shape[1], scale, bias, epsilon),
  }),
  GroupNormalization: [
    groupNormRow(18, (perGroup, repeats) => perGroup.unsqueeze(1).expand(-1, repeats).flatten()),
    groupNormRow(21, (parameter) => parameter),
  ],
  LayerNormalization: operator({
    // onnxruntime's optimizer wrote it into files long before the standard had it, in 17.
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: { axis: int(-1), epsilon, stash_type },
    run([x, scale, bias], { axis, epsilon, stash_type }, { outputs }) {
      const shape = x.shape.slice(wrapAxis(axis, x.ndim));
      const y = layerNorm(x, shape, scale, bias, epsilon);
      if (outputs.length === 1) return y;
      const over = { dims: lastAxes(shape.length), keepdim: true };
      const type = typeNamed(stash_type) as DType;
      return [
        y,
        outputs[1] ? widened(x).mean(over).to(type) : undefined,
        outputs[2]
          ? widened(x)
              .var({ ...over, correction: 0 })
              .add(epsilon)
              .rsqrt()
              .to(type)
          : undefined,
      ];
    },
  }),
  RMSNormalization: operator({
    since: 23,
    inputs: ['tensor', 'tensor'],
    attributes: { axis: int(-1), epsilon, stash_type },
    run([x, weight], { axis, epsilon: eps }) {
      const shape = x.shape.slice(wrapAxis(axis, x.ndim));
      if (hasShape(weight, shape) && weight.dtype === x.dtype) return F.rmsNorm(x, shape, { weight, eps });
      return F.rmsNorm(widened(x), shape, { eps }).mul(weight.expand(x.shape)).to(weight.dtype);
    },
  }),
  LpNormalization: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { axis: int(-1), p: choice(2, 1) },
    run([x], { axis, p }) {
      const norms = widened(x).norm({ p, dims: wrapAxis(axis, x.ndim), keepdim: true });
      return x.div(norms.where(norms.ne(0), 1)).to(x.dtype);
    },
  }),
  MeanVarianceNormalization: operator({
    since: 9,
    inputs: ['tensor'],
    attributes: { axes: numbers([0, 2, 3]) },
    run([x], { axes }) {
      const [wide, over] = [widened(x), { dims: axes, keepdim: true }];
      return wide
        .sub(wide.mean(over))
        .div(wide.std({ ...over, correction: 0 }).add(1e-9))
        .to(x.dtype);
    },
  }),
  LRN: operator({
    since: 1,
    inputs: ['tensor'],
    attributes: { alpha: real(1e-4), beta: real(0.75), bias: real(1), size: required(int()) },
    refuse: ({ size }) => size < 1 && `with size ${size}`,
    run([x], { alpha, beta, bias, size }) {
      if (x.ndim < 2) throw new ShapeError(`${show(x.shape)} has no channels`);
      if (x.size === 0) return x;
      const squares = widened(x).square().reshape([x.shape[0], 1, x.shape[1], -1]);
      // An even window reaches further forward than back, so the pool's first is one too many.
      const means = F.avgPool2d(squares, [size, 1], { stride: 1, padding: [size >> 1, 0] }).narrow(
        2,
        1 - (size % 2),
        x.shape[1],
      );
      return damped(x, means.reshape(x.shape), alpha, bias, -beta).to(x.dtype);
    },
  }),
};
