// Weights of 2, 4 or 8 bits, in blocks that share a scale.
import { F, scope, ShapeError, Tensor } from '../../../index.js';
import { show } from '../../../support/values.js';
import { wrapAxis } from '../axes.js';
import { type Attributes, choice, int, operator, type Operators, required, unused } from '../operator.js';
import { fromSteps, spread } from '../quantized.js';

/** The most weights that are held as floats at a time. */
const MOST_WIDENED = 1 << 18;

/** The fields of each byte, lowest first, along the last axis. */
function unpack(bytes: Tensor, bits: number): Tensor {
  if (bits === 8) return bytes;
  const fields = Array.from({ length: 8 / bits }, (_, place) =>
    bytes.bitwiseRightShift(place * bits).bitwiseAnd(2 ** bits - 1),
  );
  return F.stack(fields, -1).flatten(-2);
}

const BLOCK_PRODUCT = {
  K: required(int()),
  N: required(int()),
  // The least accuracy that will do.
  accuracy_level: unused,
  bits: choice(4, 8, 2),
  block_size: required(int()),
  weight_prepacked: choice(0),
};
type BlockProduct = Attributes<typeof BLOCK_PRODUCT>;

/** MatMulNBits' zero points as float32 [rows, blocks], from that many rows of them, packed or not. */
export function zerosOfBlocks(zeros: Tensor, blocks: number, bits: number): Tensor {
  return (zeros.dtype === 'uint8' ? unpack(zeros, bits).narrow(1, 0, blocks) : zeros).to('float32');
}

function multiplyByBlocks(
  x: Tensor,
  weights: (Tensor | undefined)[],
  { K, N, bits, block_size }: BlockProduct,
): Tensor {
  const blocks = Math.ceil(K / block_size);
  const byRow = weights.map((part) => part?.reshape([N, -1]));
  const step = Math.ceil(MOST_WIDENED / K);
  const parts = Array.from({ length: Math.ceil(N / step) }, (_, part) =>
    scope(() => {
      const rows = Math.min(step, N - part * step);
      const [bytes, scales, zeros, bias] = byRow.map((each) => each?.narrow(0, part * step, rows));
      const weight = fromSteps(
        unpack(bytes!, bits).reshape([rows, blocks, block_size]),
        (zeros ? zerosOfBlocks(zeros, blocks, bits) : Tensor.full([1, 1], 2 ** (bits - 1))).unsqueeze(2),
        scales!.to('float32').reshape([rows, blocks, 1]),
      );
      return F.linear(x, weight.flatten(1).narrow(1, 0, K), bias?.to('float32').flatten());
    }),
  );
  return parts.length === 1 ? parts[0] : F.cat(parts, -1);
}

export const BLOCK_GATHER = { bits: choice(4, 8, 2), block_size: int(128), gather_axis: int(0), quantize_axis: int(1) };

/** `toSteps` turns the rows that were picked from `data` into integers. */
export function gatherBlocks(
  [data, indices, scales, zeros]: [Tensor, Tensor, Tensor, Tensor | undefined],
  { bits, block_size, gather_axis, quantize_axis }: Attributes<typeof BLOCK_GATHER>,
  toSteps: (picked: Tensor) => Tensor,
  defaultZero: number,
): Tensor {
  const [axis, along] = [gather_axis, quantize_axis].map((each) => wrapAxis(each, data.ndim));
  const size = data.shape[axis];
  const flat = indices.flatten();
  const wrapped = flat.remainder(size);
  const steps = toSteps(data.indexSelect(axis, wrapped)).to('float32');
  const pick = (parameter: Tensor) =>
    parameter.indexSelect(axis, axis === along ? wrapped.floorDivide(block_size) : wrapped);
  const fit = (picked: Tensor) => (axis === along ? picked : spread(picked, steps.shape, along, block_size));
  const offsets =
    zeros?.dtype === 'uint8' ? unpack(pick(zeros), bits).narrow(-1, 0, scales.shape.at(-1)!) : zeros && pick(zeros);
  // An index that is out of range gives zeros.
  const isInside = flat.ge(-size).logicalAnd(flat.lt(size));
  const factors = pick(scales)
    .to('float32')
    .mul(spread(isInside, steps.shape, axis));
  return fromSteps(steps, offsets ? fit(offsets.to('float32')) : defaultZero, fit(factors))
    .to(scales.dtype)
    .reshape([...steps.shape.slice(0, axis), ...indices.shape, ...steps.shape.slice(axis + 1)]);
}

/** Bytes that hold int4 or uint4 values, as int8. */
export const unpackNibbles = (bytes: Tensor, isSigned: boolean): Tensor =>
  isSigned ? unpack(bytes.bitwiseXor(0x88), 4).to('int8').sub(8) : unpack(bytes, 4);

export const BLOCKS: Operators = {
  MatMulNBits: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?', 'tensor?', 'tensor?'],
    attributes: BLOCK_PRODUCT,
    run: ([x, bytes, scales, zeros, , bias], attributes) =>
      multiplyByBlocks(x.to('float32'), [bytes, scales, zeros, bias], attributes).to(x.dtype),
    refuse: ({ K, N, block_size }, { inputs }) =>
      inputs[4] ? 'with g_idx' : Math.min(K, N, block_size) < 1 && 'with a size below 1',
  }),
  GatherBlockQuantized: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?'],
    attributes: BLOCK_GATHER,
    run([data, indices, scales, zeros], attributes) {
      const { bits, gather_axis } = attributes;
      if (data.dtype !== 'uint8') return gatherBlocks([data, indices, scales, zeros], attributes, (steps) => steps, 0);
      if (bits < 8 && wrapAxis(gather_axis, data.ndim) === data.ndim - 1) {
        throw new ShapeError(`the last axis of ${show(data.shape)} is packed, and cannot be gathered along`);
      }
      return gatherBlocks([data, indices, scales, zeros], attributes, (bytes) => unpack(bytes, bits), 2 ** (bits - 1));
    },
  }),
};
