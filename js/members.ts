// Puts the factories on Tensor, and the functions of F on its prototype. Their types are derived from the same tables,
// so an editor shows each function's comment for the method too.
import { composed, requireRank } from './functional/compose.js';
import * as functions from './functional/functions.js';
import * as ops from './functional/float-ops.js';
import type { UniqueForms } from './functional/order-statistics.js';
import type { Ranked, RankedAxis } from './functional/ranked.js';
import { named } from './runtime/signature.js';
import type { DType, TypedArrayOf } from './tensor/dtype.js';
import * as factories from './tensor/factories.js';
import * as methods from './tensor/methods.js';
import { receiver } from './tensor/operation.js';
import type { Operand } from './tensor/operation.js';
import { Tensor } from './tensor/tensor.js';

/** The functions of F whose first argument is no tensor. */
const NOT_METHODS = ['cat', 'stack', 'einsum', 'meshgrid'] as const;

type AsMethods<Table> = {
  [Name in keyof Table]: Table[Name] extends (first: Tensor, ...rest: infer Rest) => infer Result
    ? (...rest: Rest) => Result
    : never;
};

/** What a mapped type cannot derive: getters, and methods that are overloaded, generic or take another order. */
interface DeclaredMethods {
  /** A new handle, which the caller owns, on a view of a matrix with its two axes swapped. */
  readonly T: Tensor;
  /** A new handle, which the caller owns, on a view with the last two axes swapped. */
  readonly mT: Tensor;

  /** The greatest element. For another operand, see `maximum`. */
  max(): Tensor;
  /** The greatest `{ values, indices }` along `dim`. NaN wins; ties go to the first. */
  max(...rest: RankedAxis): Ranked;
  /** The least element. For another operand, see `minimum`. */
  min(): Tensor;
  /** The least `{ values, indices }` along `dim`. NaN wins; ties go to the first. */
  min(...rest: RankedAxis): Ranked;
  /** The median of all elements: of two in the middle, the lower. NaN wins. */
  median(): Tensor;
  /** The median `{ values, indices }` along `dim`: of two in the middle, the lower. NaN wins. */
  median(...rest: RankedAxis): Ranked;
  /** The distinct elements in ascending order; with `returnInverse` or `returnCounts`, `{ values, inverse, counts }`. */
  unique: UniqueForms<[]>;

  /** This tensor where the bool `condition` is true, else `other`. */
  where(condition: Tensor | boolean, other: Operand): Tensor;

  /** A copy of the elements in row-major order, cast to `dtype`, in an ArrayBuffer of its own. */
  toTypedArray<Type extends DType>(dtype: Type | { dtype: Type }): TypedArrayOf[Type];
  /**
   * A copy of the elements in row-major order, in an ArrayBuffer of its own. int64 gives a BigInt64Array, halves a
   * Float32Array, bool a Uint8Array, and the packed dtypes an Int8Array.
   */
  toTypedArray(): AnyArray;

  /**
   * Lends `fn` the elements of a contiguous tensor, to read or write with no copy; halves are a Uint16Array of their
   * bits. It counts as a write. Inside, a call that allocates or deletes throws. Do not keep the view.
   */
  withData<Result>(fn: (view: AnyArray) => Result): Result;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- Which typed array it is shows only at run time.
type AnyArray = any;

// Mapped, because TypeDoc leaves out static members that are the variables of a module.
export type TensorFactories = Readonly<typeof factories>;
export type TensorMethods = DeclaredMethods &
  AsMethods<Omit<typeof functions, keyof DeclaredMethods | (typeof NOT_METHODS)[number]>> &
  AsMethods<Omit<typeof methods, keyof DeclaredMethods>>;

/**
 * The functions on tensors, with PyTorch's names in camelCase and its results. None changes or deletes an argument, and
 * each returns tensors that the caller owns. Those that take a tensor first are methods too.
 *
 * @namespace
 */
export const F: typeof functions = { ...functions };

/**
 * Marian's 42 float32 operations. On numbers alone, each gives a number; given any tensor, it casts to float32,
 * broadcasts and gives a tensor. Truth is 1 or 0, and any nonzero input is true. On NaN and ties they differ from `F`.
 *
 * @namespace
 */
export const Ops: typeof ops = { ...ops };

/** As in a class, members do not show in `for...in`. */
function addMember(target: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(target, key, { value, writable: true, configurable: true });
}

/** The getter makes a handle, so it too stays out of `for...in`. A program may still use the name for its own ends. */
function addTranspose(name: string, leastRank: number, mostRank: number): void {
  const view = composed(name, [receiver], [], (x) => {
    if (x.ndim > 0) requireRank(x, 'the tensor', leastRank, mostRank);
    return x.transpose(-Math.min(x.ndim || 1, 2), -1);
  });
  Object.defineProperty(Tensor.prototype, name, {
    get() {
      // A tool that lists the prototype's members reads each of them.
      return this === Tensor.prototype ? undefined : view(this);
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    },
    configurable: true,
  });
}

/** @internal */
export function installMembers(): void {
  for (const [name, factory] of Object.entries(factories)) addMember(Tensor, name, factory);
  const table = {
    ...functions,
    ...methods,
    where: (input: Tensor, condition: Tensor, ...rest: [Operand]) => functions.where(condition, input, ...rest),
  };
  for (const [name, fn] of Object.entries(table) as [never, (...args: unknown[]) => unknown][]) {
    if (NOT_METHODS.includes(name)) continue;
    const method = function (this: Tensor, ...args: unknown[]) {
      return fn(this, ...args);
    };
    addMember(Tensor.prototype, name, named(name, method));
  }
  addTranspose('T', 1, 2);
  addTranspose('mT', 2, Infinity);
  addMember(Tensor.prototype, Symbol.for('nodejs.util.inspect.custom'), Tensor.prototype.toString);
}
