import { F, info, scope, Tensor } from 'fourlane';
import type { Context } from '../common/protocol.js';
import { race } from './timing.js';

/** GFLOP/s on square matrices of one size. */
export interface Speed {
  size: number;
  fourlane: number;
  plain: number;
}

const SIZES = [64, 128, 256, 512];

/** Typed arrays, in the loop order that reads memory in sequence. */
function plainProduct(a: Float32Array, b: Float32Array, size: number): Float32Array {
  const product = new Float32Array(size * size);
  for (let row = 0; row < size; row++) {
    for (let inner = 0; inner < size; inner++) {
      const factor = a[row * size + inner];
      for (let column = 0; column < size; column++) product[row * size + column] += factor * b[inner * size + column];
    }
  }
  return product;
}

function speedAt(size: number): Speed {
  const [a, b] = [Tensor.randn([size, size]), Tensor.randn([size, size])];
  const [left, right] = [a.toTypedArray('float32'), b.toTypedArray('float32')];
  const times = race([() => F.matmul(a, b).delete(), () => plainProduct(left, right, size)]);
  const [fourlane, plain] = times.map((ms) => (2 * size ** 3) / ms / 1e6);
  return { size, fourlane, plain };
}

export const describeDevice = (_: null) => info();

export async function measureDevice(_: null, context: Context<Speed>): Promise<void> {
  for (const [at, size] of SIZES.entries()) {
    context.progress({ label: `Multiplying ${size} × ${size} matrices`, share: at / SIZES.length });
    await context.breathe();
    context.update(scope(() => speedAt(size)));
  }
}
