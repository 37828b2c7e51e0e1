// The elementwise arithmetic of RMSprop and LBFGS, each in one pass.
import { fuse } from '../../index.js';

/** @internal */
export const plusScaled = fuse((x, other, scale) => x.add(other.mul(scale)));

/** @internal */
export const averaged = fuse((mean, x, decay, gain) => mean.mul(decay).add(x.mul(gain)));

/** @internal */
export const averagedSquare = fuse((mean, x, decay, gain) => mean.mul(decay).add(x.mul(x).mul(gain)));

/** @internal */
export const overRoot = fuse((x, square, eps) => x.div(square.sqrt().add(eps)));
