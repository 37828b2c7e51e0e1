// What the attention operators of both domains do to heads.
import { F, fuse, type Tensor } from '../../index.js';

/** From [batch, tokens, heads * size] to [batch, heads, tokens, size]. */
export const splitHeads = (x: Tensor, heads: number): Tensor =>
  x.reshape([x.shape[0], x.shape[1], heads, x.shape[2] / heads]).transpose(1, 2);

export const joinHeads = (x: Tensor): Tensor => x.transpose(1, 2).flatten(2);

const turnFirst = fuse((first, second, cos, sin) => first.mul(cos).sub(second.mul(sin)));
const turnSecond = fuse((first, second, cos, sin) => second.mul(cos).add(first.mul(sin)));

/** Turns as many pairs of [batch, heads, tokens, size] as `cos` has columns. */
export function rotate(x: Tensor, cos: Tensor, sin: Tensor, isInterleaved: boolean): Tensor {
  const pairs = cos.shape.at(-1)!;
  const [first, second] = [0, 1].map((side) =>
    isInterleaved ? x.narrow(3, 0, 2 * pairs).index('...', `${side}::2`) : x.narrow(3, side * pairs, pairs),
  );
  const turned = [turnFirst(first, second, cos, sin), turnSecond(first, second, cos, sin)];
  const parts = isInterleaved ? [F.stack(turned, 4).flatten(3)] : turned;
  if (x.shape[3] > 2 * pairs) parts.push(x.index('...', `${2 * pairs}:`));
  return parts.length === 1 ? parts[0] : F.cat(parts, 3);
}
