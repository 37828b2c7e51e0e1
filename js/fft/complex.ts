// Complex tensors: real ones with a last axis of 2.
import { customGrad, F, Tensor } from '../index.js';
import type { Optional } from '../index.js';
import { broadcast, floats } from '../support/extension-functions.js';
import { complexes, entry, requireSameType } from './arguments.js';
import { doublesIn, kernelsFor } from './kernels.js';
import { packed } from './packed.js';

type OfComplex = (input: Tensor) => Tensor;

const ofComplex = (op: string, body: OfComplex): OfComplex => entry(op, [complexes('input')], [], (_, z) => body(z));
const part = (z: Tensor, place: number) => z.narrow(-1, place, 1).squeeze(-1);
const conjugate = (z: Tensor) => z.mul(Tensor.from([1, -1], z.dtype));

/** Divides complex numbers by their moduli. 0 stays 0, which makes the gradients there PyTorch's. */
const over = (z: Tensor, moduli: Tensor) => z.div(F.where(moduli.eq(0), 1, moduli).unsqueeze(-1));

const modulus: OfComplex = customGrad(
  (z: Tensor) => {
    const moduli = Tensor.zeros(z.shape.slice(0, -1), z.dtype);
    kernelsFor('abs').abs(doublesIn(z), packed('abs', z), moduli, moduli.size);
    return moduli;
  },
  (gradient, [z], moduli) => over(z, moduli).mul(gradient.unsqueeze(-1)),
);

const phase: OfComplex = customGrad(
  (z: Tensor) => F.atan2(part(z, 1), part(z, 0)),
  (gradient, [z]) => {
    const moduli = modulus(z);
    return over(over(conjugate(z).flip(-1), moduli), moduli).mul(gradient.unsqueeze(-1));
  },
);

const productOfAlike: (a: Tensor, b: Tensor) => Tensor = customGrad(
  (a: Tensor, b: Tensor) => {
    const products = Tensor.zeros(a.shape, a.dtype);
    kernelsFor('mul').multiply(doublesIn(a), packed('mul', a), packed('mul', b), products, products.size / 2);
    return products;
  },
  (gradient, [a, b], _, needed) =>
    [b, a].map((other, place) => (needed[place] ? productOfAlike(gradient, conjugate(other)) : null)),
);

/** @internal */
export function product(op: string, a: Tensor, b: Tensor): Tensor {
  requireSameType(op, 'b', b, a);
  const shape = broadcast(op, a.shape, b.shape);
  return productOfAlike(a.expand(shape), b.expand(shape));
}

/** The complex tensor `re + i im`, whose parts broadcast. `im` is 0 by default. */
export const complex: (re: Tensor, ...rest: Optional<Tensor, { im?: Tensor }>) => Tensor = entry(
  'complex',
  [floats('re')],
  [floats('im')],
  (op, re, im = Tensor.zeros([], re.dtype)) => {
    requireSameType(op, 'im', im, re);
    const shape = broadcast(op, re.shape, im.shape);
    return F.stack([re.expand(shape), im.expand(shape)], -1);
  },
);

/** A view of the real parts. */
export const real: OfComplex = ofComplex('real', (z) => part(z, 0));

/** A view of the imaginary parts. */
export const imag: OfComplex = ofComplex('imag', (z) => part(z, 1));

/** The moduli, as a real tensor. The gradient at 0 is 0. */
export const abs: OfComplex = ofComplex('abs', modulus);

/** The angles from -π to π, as a real tensor. The gradient at 0 is 0. */
export const angle: OfComplex = ofComplex('angle', phase);

/** The complex conjugates. */
export const conj: OfComplex = ofComplex('conj', conjugate);

/** The products of two complex tensors, which broadcast. */
export const mul: (a: Tensor, b: Tensor) => Tensor = entry('mul', [complexes('a'), complexes('b')], [], product);
