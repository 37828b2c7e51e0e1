import { ArgumentError, DTypeError, ShapeError, Tensor } from '../../index.js';
import { guarded } from '../../support/kinds.js';
import { show } from '../../support/values.js';

/** Token ids, [batch, tokens]: an integer tensor, or a row of numbers for each sequence. */
export type TokenIds = Tensor | readonly (readonly number[])[];

/** @internal `ids` as a tensor of the open scope, or itself. */
export function tokenTensor(op: string, ids: TokenIds, room: number): Tensor {
  if (!(ids instanceof Tensor) && !Array.isArray(ids)) {
    throw new ArgumentError(`${op}: ids must be an integer tensor or nested arrays, not ${show(ids)}`);
  }
  const tensor = ids instanceof Tensor ? ids : Tensor.from(ids, { dtype: 'int32' });
  if (!tensor.dtype.includes('int')) {
    throw new DTypeError(`${op}: ids must be integers, not ${tensor.dtype}; make them with { dtype: 'int32' }`);
  }
  if (tensor.ndim !== 2 || tensor.size === 0) {
    throw new ShapeError(
      `${op}: ids must have shape [batch, tokens], with at least one token, not ${show(tensor.shape)}`,
    );
  }
  if (tensor.shape[1] > room)
    throw new ShapeError(`${op}: ids has ${tensor.shape[1]} tokens, but there is room for ${room}`);
  return tensor;
}

/** @internal An option with a value for each token, such as a mask. */
export const PER_TOKEN = guarded<never>(
  'a tensor or nested arrays',
  (value) => value instanceof Tensor || Array.isArray(value),
);

/** @internal Such an option as a tensor of the open scope, or itself. */
export function perToken(
  op: string,
  name: string,
  given: Tensor | readonly (readonly (number | boolean)[])[] | undefined,
  ids: Tensor,
): Tensor | undefined {
  const table = !given || given instanceof Tensor ? given : Tensor.from(given);
  if (!table || String(table.shape) === String(ids.shape)) return table;
  throw new ShapeError(`${op}: ${name} has shape ${show(table.shape)}, but ids has ${show(ids.shape)}`);
}
