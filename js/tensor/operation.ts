// Tensors as arguments and results of bindings.
import { DeletedError } from '../errors.js';
import { requireQueries } from '../runtime/core.js';
import type { Handle } from '../runtime/handle.js';
import { invoke, invokeForHandles, Temporary } from '../runtime/invoke.js';
import type { Giving, Takes } from '../runtime/invoke.js';
import { kind, listOf, refuse } from '../runtime/parameters.js';
import { named, RECEIVER, signature } from '../runtime/signature.js';
import type { Parameters, Values } from '../runtime/signature.js';
import { DTYPES } from './dtype.js';
import type { DType } from './dtype.js';
import { adopt, isTensor, refuseAsTensor } from './tensor.js';
import type { Tensor } from './tensor.js';

/** A JavaScript value that can be an element. */
export type Scalar = number | bigint | boolean;

/** A tensor, or a value that promotes as a Python scalar does in PyTorch. A whole number counts as an integer. */
export type Operand = Tensor | Scalar;

/** @internal */
export function alive<T extends Handle>(value: T, op: string, name: string): T {
  if (value.isDeleted()) throw new DeletedError(`${op}: ${name} has been deleted`);
  return value;
}

/** @internal */
export function parseTensor(value: unknown, op: string, name: string, expected = 'a Tensor'): Tensor {
  if (isTensor(value)) return alive(value, op, name);
  // Before `ready` or inside `fuse`, that is the real trouble.
  requireQueries(op);
  return refuseAsTensor(value, op, name, expected);
}

/** @internal */
export const tensor = kind(parseTensor);

/** @internal */
export const tensors = listOf(tensor, 'an array of tensors');

/** @internal The usual first parameter. */
export const input = tensor('input');

/** @internal The first parameter of what is only a method. */
export const receiver = tensor(RECEIVER);

/** @internal */
export function isScalar(value: unknown): value is Scalar {
  return typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean';
}

/** @internal A scalar that C++ can take. */
export const scalar = kind((value, op, name) => {
  if (!isScalar(value)) return refuse(value, op, name, 'a number, a bigint or a boolean');
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) refuse(value, op, name, 'within int64');
  return value;
});

/** @internal A tensor or a scalar, as it is. */
export const rawOperand = kind<Operand>((value, op, name) =>
  isScalar(value) ? scalar.parse(value, op, name) : parseTensor(value, op, name, 'a Tensor or a number'),
);

/** @internal An operand for a binding's `const Tensor&`. The bindings that wrap scalars are named by `typeof`. */
export function wired(value: Operand): Tensor | Temporary {
  return isScalar(value) ? new Temporary((op) => invoke(op, typeof value as 'number', [value as number])) : value;
}

/** @internal A tensor or a scalar, ready for a binding. */
export const operand = kind((value, op, name) => wired(rawOperand.parse(value, op, name)));

/** @internal Calls a binding that returns a tensor. */
export function compute<Name extends Giving<'Tensor'>>(op: string, binding: Name, args: Takes<Name>): Tensor {
  return adopt(invoke(op, binding, args));
}

/** @internal A tensor that holds whatever its memory held, for a kernel to overwrite. */
export const uninitialized = (op: string, shape: readonly number[], dtype: DType): Tensor =>
  compute(op, 'empty', [shape, DTYPES[dtype]]);

/** @internal Calls a binding that returns several. */
export function computeAll<Name extends Giving<'Tensors'>>(op: string, binding: Name, args: Takes<Name>): Tensor[] {
  return invokeForHandles(op, binding, args).map((handle) => adopt(handle));
}

/** @internal A public function whose parameters are those of the binding of the same name, in the same order. */
export function operation<const Required extends Parameters, const Options extends Parameters = []>(
  op: Giving<'Tensor', NoInfer<Values<Required, Options>>>,
  required: Required,
  options?: Options,
  bare?: number,
): (...args: unknown[]) => Tensor {
  const parse = signature(op, required, options ?? [], bare);
  return named(op, (...args) => compute(op, op as Giving<'Tensor'>, parse(args) as never));
}
