// The nodes that the passes for quantized models make.
import { F, fuse, info, type Tensor } from '../../index.js';
import { BLOCK_GATHER, gatherBlocks, unpackNibbles } from './contrib/blocks.js';
import { flag, operator, type Operators } from './operator.js';

/** By the count of addends. The order is the graph's, so the values are too. */
const SCALE = [
  fuse((sums, factor) => sums.mul(factor)),
  fuse((sums, factor, first) => sums.mul(factor).add(first)),
  fuse((sums, factor, first, second) => sums.mul(factor).add(first).add(second)),
] as ((...operands: Tensor[]) => Tensor)[];

export const scaleSums = (sums: Tensor, factor: Tensor, addends: Tensor[]): Tensor =>
  SCALE[addends.length](sums, factor, ...addends);

const SHIFT_AND_SCALE = [
  fuse((sums, shift, factor) => sums.add(shift).mul(factor)),
  fuse((sums, shift, factor, first) => sums.add(shift).mul(factor).add(first)),
  fuse((sums, shift, factor, first, second) => sums.add(shift).mul(factor).add(first).add(second)),
] as ((...operands: Tensor[]) => Tensor)[];

/** A quantized product rounds each run of this many inputs, with relaxed SIMD to 127 steps. */
export const RUN = 32;
const toCoarseGrid = fuse((x, most) => {
  const step = most.div(127).clamp(2 ** -126);
  return x.div(step).round().mul(step);
});

/** `x` as two terms along a new first axis: one that the product's rounding leaves as it is, and what that one lacks. */
function coarseAndFine(x: Tensor): Tensor {
  const runs = x.reshape([x.size / RUN, RUN]);
  const coarse = toCoarseGrid(runs, runs.abs().amax(1, { keepdim: true }));
  return F.stack([coarse, runs.sub(coarse)]).reshape([2, ...x.shape]);
}

export const QUANTIZED_FUSED: Operators = {
  /** (sums + shift) * factor + addends, from int32 to float32 in one pass. */
  ScaleSums: operator({
    since: 1,
    inputs: ['tensor', 'tensor?', 'tensor'],
    rest: 'tensor',
    run: ([sums, shift, factor, ...addends]) =>
      shift ? SHIFT_AND_SCALE[addends.length](sums, shift, factor, ...addends) : scaleSums(sums, factor, addends),
  }),
  BlockLinear: operator({
    since: 1,
    inputs: ['tensor', 'weight', 'tensor?'],
    attributes: { mayRoundToBytes: flag(false) },
    run([x, weight, bias], { mayRoundToBytes }) {
      const [input, offset] = [x.to('float32'), bias?.to('float32')];
      if (mayRoundToBytes || info().simd !== 'relaxed') return F.linear(input, weight, offset).to(x.dtype);
      const [coarse, fine] = F.linear(coarseAndFine(input), weight).unbind();
      return (offset ? coarse.add(fine).add(offset) : coarse.add(fine)).to(x.dtype);
    },
  }),
  /** GatherBlockQuantized from 4-bit values that are held as bytes. */
  GatherNibbles: operator({
    since: 1,
    inputs: ['tensor', 'tensor', 'tensor', 'tensor?'],
    attributes: { ...BLOCK_GATHER, isSigned: flag(false) },
    run: ([bytes, indices, scales, zeros], attributes) =>
      gatherBlocks(
        [bytes, indices, scales, zeros],
        attributes,
        (picked) => unpackNibbles(picked, attributes.isSigned),
        0,
      ),
  }),
};
