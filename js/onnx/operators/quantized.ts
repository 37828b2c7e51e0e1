// Operators on 8-bit and 4-bit integers that stand for real numbers.
import { type DType, DTypeError, F, fuse, ShapeError, Tensor } from '../../index.js';
import { countOf, show } from '../../support/values.js';
import { wrapAxis } from './axes.js';
import { CONV_ATTRIBUTES, type ConvAttributes } from './convolutions.js';
import { dtype, int, operator, type Operators, unused } from './operator.js';
import { gatherWindows, planWindows } from './windows.js';

const RANGES: Partial<Record<DType, [least: number, most: number]>> = {
  uint8: [0, 255],
  int8: [-128, 127],
  uint4: [0, 15],
  int4: [-8, 7],
  int16: [-32768, 32767],
};

const toSteps = fuse((x, scale, zero, least, most) => x.div(scale).round().add(zero).clamp(least, most));
const toUnsignedSteps = fuse((x, scale, zero) => x.div(scale).round().add(zero).clamp(0, 255));
export const fromSteps = fuse((steps, zero, scale) => steps.sub(zero).mul(scale));

/** A parameter of one value as a scalar, which broadcasts to any rank. */
export const scalarIfSingle = (parameter: Tensor): Tensor => (parameter.size === 1 ? parameter.reshape([]) : parameter);

/** A scale or a zero point, made to broadcast to `shape`: one value, one along `axis`, or one for each block of it. */
export function spread(parameter: Tensor, shape: readonly number[], axis: number, blockSize = 0): Tensor {
  if (parameter.size === 1) return parameter.reshape([]);
  const along = wrapAxis(axis, shape.length);
  const resized = (size: number) => shape.map((each, place) => (place === along ? size : each));
  const wanted = blockSize > 0 ? resized(Math.ceil(shape[along] / blockSize)) : [shape[along]];
  if (parameter.shape.join() !== wanted.join()) {
    throw new ShapeError(
      `a scale or zero point for ${show(shape)} must be ${show(wanted)}, not ${show(parameter.shape)}`,
    );
  }
  if (blockSize <= 0) return parameter.reshape(shape.map((size, place) => (place === along ? size : 1)));
  const repeats = Math.min(blockSize, shape[along]);
  return parameter
    .unsqueeze(along + 1)
    .expand([...wanted.slice(0, along + 1), repeats, ...wanted.slice(along + 1)])
    .reshape(resized(wanted[along] * repeats))
    .narrow(along, 0, shape[along]);
}

export function quantize(x: Tensor, scale: Tensor | number, zero: Tensor | undefined, type: DType): Tensor {
  const range = RANGES[type];
  if (!range) throw new DTypeError(`it cannot quantize to ${type}`);
  const steps = zero ? toSteps(x, scale, zero.to('float32'), ...range) : toSteps(x, scale, 0, ...range);
  return steps.to(type);
}

const rangeOf = (x: Tensor) => (x.size === 0 ? [0, 0] : [Math.min(x.amin().item(), 0), Math.max(x.amax().item(), 0)]);

/** The bytes of float32 `x` on a grid that holds 0 and both its ends. Each step rounds as in onnxruntime. */
export function quantizeDynamically(x: Tensor): { bytes: Tensor; scale: number; zero: number } {
  // As there, a NaN has no part in the range and gives the byte 0. Kokoro relies on it for the phase of a silent frame.
  let [least, most] = rangeOf(x);
  const hasNaN = Number.isNaN(least);
  if (hasNaN) [least, most] = rangeOf(x.maskedFill(x.isNaN(), 0));
  const scale = least === most ? 1 : Math.fround(Math.fround(most - least) / 255);
  const exact = Math.min(Math.fround(-least / scale), 255) || 0;
  const zero = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  return {
    bytes: toUnsignedSteps(hasNaN ? x.maskedFill(x.isNaN(), -Infinity) : x, scale, zero).to('uint8'),
    scale,
    zero,
  };
}

/** One exact product: the filters times a matrix with a row for each channel and tap, which is copied in long runs. */
function convolveBytes(
  [x, weight, xZero = 0, weightZero]: [Tensor, Tensor, number | undefined, Tensor | undefined],
  attributes: ConvAttributes,
): Tensor {
  const [{ group }, [batch, channels], [filters]] = [attributes, x.shape, weight.shape];
  if (x.ndim < 3 || x.ndim !== weight.ndim || channels !== weight.shape[1] * group || filters % group !== 0) {
    throw new ShapeError(`filters of ${show(weight.shape)} in ${group} groups do not fit ${show(x.shape)}`);
  }
  const windows = planWindows(x.shape.slice(2), weight.shape.slice(2), attributes);
  const patches = gatherWindows(x, windows, xZero);
  const sizes = patches.shape.slice(2, x.ndim);
  const places = windows.map((_, axis) => axis + 2);
  const depth = countOf(weight.shape.slice(1));
  const columns = patches
    .permute([0, 1, ...places.map((axis) => axis + windows.length), ...places])
    .reshape([batch, group, depth, countOf(sizes)]);
  const rows = [group, filters / group];
  const aZeroPoint = weightZero?.reshape(weightZero.size === 1 ? [] : [...rows, 1]);
  const sums = F.matmulInteger(weight.reshape([...rows, depth]), columns, { aZeroPoint, bZeroPoint: xZero });
  return sums.reshape([batch, filters, ...sizes]);
}

export const multiplyBytes = (a: Tensor, b: Tensor, aZero?: Tensor, bZero?: Tensor): Tensor =>
  F.matmulInteger(a, b, { aZeroPoint: aZero && scalarIfSingle(aZero), bZeroPoint: bZero && scalarIfSingle(bZero) });

/** A vector of scales for the left operand has one for each row. */
const byRow = (scale: Tensor): Tensor =>
  scale.ndim === 1 && scale.size > 1 ? scale.unsqueeze(1) : scalarIfSingle(scale);

const requantize = (sums: Tensor, factor: Tensor, scale: Tensor, zero: Tensor) =>
  quantize(sums.mul(factor.div(scale.to('float32'))), 1, zero, zero.dtype);

const BLOCKS = { axis: int(1), block_size: int(0), output_dtype: dtype() };

export const QUANTIZED: Operators = {
  QuantizeLinear: operator({
    since: 10,
    inputs: ['tensor', 'tensor', 'tensor?'],
    // Only 8-bit floats can do other than saturate.
    attributes: { ...BLOCKS, precision: dtype(), saturate: unused },
    run([x, scale, zero], { axis, block_size, output_dtype, precision }) {
      const type = precision ?? (scale.dtype === 'int32' ? 'float64' : scale.dtype);
      const fit = (parameter: Tensor) => spread(parameter, x.shape, axis, block_size);
      // Halves would round again when the zero point is added.
      const [values, step] = type.endsWith('16')
        ? [
            x
              .to(type)
              .div(fit(scale.to(type)))
              .to('float32'),
            1,
          ]
        : [x.to(type), fit(scale.to(type))];
      return quantize(values, step, zero && fit(zero), zero?.dtype ?? output_dtype ?? 'uint8');
    },
    refuse: ({ output_dtype }) => output_dtype && !RANGES[output_dtype] && `to ${output_dtype}`,
  }),
  DequantizeLinear: operator({
    since: 10,
    inputs: ['tensor', 'tensor', 'tensor?'],
    attributes: BLOCKS,
    run([x, scale, zero], { axis, block_size, output_dtype }) {
      const fit = (parameter: Tensor) => spread(parameter.to('float32'), x.shape, axis, block_size);
      return fromSteps(x.to('float32'), zero ? fit(zero) : 0, fit(scale)).to(output_dtype ?? scale.dtype);
    },
  }),
  DynamicQuantizeLinear: operator({
    since: 11,
    inputs: ['tensor'],
    run([x]) {
      const { bytes, scale, zero } = quantizeDynamically(x);
      return [bytes, Tensor.scalar(scale), Tensor.scalar(zero, { dtype: 'uint8' })];
    },
  }),
  MatMulInteger: operator({
    since: 10,
    inputs: ['tensor', 'tensor', 'tensor?', 'tensor?'],
    run: ([a, b, aZero, bZero]) => multiplyBytes(a, b, aZero, bZero),
  }),
  ConvInteger: operator({
    since: 10,
    inputs: ['tensor', 'tensor', 'number?', 'tensor?'],
    attributes: CONV_ATTRIBUTES,
    run: ([x, weight, xZero, weightZero], attributes) => convolveBytes([x, weight, xZero, weightZero], attributes),
  }),
  QLinearMatMul: operator({
    since: 10,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor'],
    run([a, aScale, aZero, b, bScale, bZero, scale, zero]) {
      const factor = byRow(aScale.to('float32')).mul(scalarIfSingle(bScale.to('float32')));
      return requantize(multiplyBytes(a, b, aZero, bZero), factor, byRow(scale), byRow(zero));
    },
  }),
  QLinearConv: operator({
    since: 10,
    inputs: ['tensor', 'number', 'number', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor', 'tensor?'],
    attributes: CONV_ATTRIBUTES,
    run([x, xScale, xZero, weight, weightScale, weightZero, scale, zero, bias], attributes) {
      const sums = convolveBytes([x, weight, xZero, weightZero], attributes);
      const fit = (parameter: Tensor) => spread(parameter, sums.shape, 1);
      return requantize(bias ? sums.add(fit(bias)) : sums, fit(weightScale).mul(xScale), fit(scale), fit(zero));
    },
  }),
};
