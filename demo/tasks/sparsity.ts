import { BlockSparseTensor, F, QuantizedTensor, Random, scope, Tensor } from 'fourlane';
import { race } from './timing.js';

export interface Pruning {
  sparsity: number;
  /** Of a square block. */
  side: number;
  /** Of the input. */
  rows: number;
}

const SIZE = 1024;
/** The sides of block that the page offers. */
const SIDES = [4, 8, 16, 32];

/** Its strength varies at the scale of every side, so that of any side some blocks are worth less than others. */
function randomWeight(random: Random): Tensor {
  return SIDES.reduce(
    (weight, side) => {
      const blocks = SIZE / side;
      const strength = Tensor.randn([blocks, 1, blocks, 1], { std: 0.6, random }).exp();
      return weight.reshape(blocks, side, blocks, side).mul(strength).reshape(SIZE, SIZE);
    },
    Tensor.uniform([SIZE, SIZE], { min: -1, max: 1, random }),
  );
}

/** Holds one weight, the same for all settings, in four ways, and measures each. */
export function compress({ sparsity, side, rows }: Pruning) {
  return scope(() => {
    const random = new Random(1);
    const dense = randomWeight(random);
    const input = Tensor.randn([rows, SIZE], { random });
    const pruned = BlockSparseTensor.fromDense(dense, { blockShape: [side, side], sparsity });
    const weights = Object.entries({
      dense,
      pruned,
      q8_0: QuantizedTensor.fromDense(dense, 'q8_0'),
      q4_0: QuantizedTensor.fromDense(dense, 'q4_0'),
    });
    const exact = F.linear(input, dense);
    const times = race(
      weights.map(
        ([, weight]) =>
          () =>
            F.linear(input, weight).delete(),
      ),
    );
    const forms = weights.map(([name, weight], at) => ({
      name,
      bytes: weight.nbytes,
      error: F.linear(input, weight).sub(exact).norm().item() / exact.norm().item(),
      speedUp: times[0] / times[at],
    }));

    const blocks = SIZE / side;
    const kept = new Float32Array(blocks * blocks);
    const indices = pruned.getIndices();
    for (let at = 0; at < indices.length; at += 2) kept[Number(indices[at]) * blocks + Number(indices[at + 1])] = 1;
    return { forms, blocks, kept };
  });
}
