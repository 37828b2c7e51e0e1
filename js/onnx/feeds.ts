// Holds what a caller feeds against what the graph declares.
import { ArgumentError, DeletedError, DTypeError, ShapeError, Tensor } from '../index.js';
import { isArrayOf, isRecord, show } from '../support/values.js';
import type { Declared } from './graph.js';
import type { Value } from './values.js';

const isTensor = (value: unknown) => value instanceof Tensor;
const showShape = (shape: (number | string)[]) => `[${shape.map((size) => (size === '' ? '?' : size)).join(', ')}]`;

function checkFeed(op: string, { name, type, shape, isSequence, isOptional }: Declared, feed: unknown): Value {
  if (feed == null && isOptional) return null;
  const must = () => `${op}: the input ${show(name)} must`;
  const tensors = isSequence ? feed : [feed];
  if (!isArrayOf(tensors, isTensor)) {
    const form = [isSequence ? 'an array of tensors' : 'a tensor', type && `of ${type}`, shape && showShape(shape)];
    const found = feed === undefined ? 'but it is missing' : `not ${show(feed)}`;
    throw new ArgumentError(`${must()} be ${form.filter(Boolean).join(' ')}, ${found}`);
  }
  for (const tensor of tensors) {
    if (tensor.isDeleted()) throw new DeletedError(`${op}: the input ${show(name)} has been deleted`);
    const { dtype, shape: sizes } = tensor;
    if (type && dtype !== type) throw new DTypeError(`${must()} be ${type}, not ${dtype}`);
    const fits = (size: number | string, axis: number) => typeof size === 'string' || size === sizes[axis];
    if (!isSequence && shape && (shape.length !== sizes.length || !shape.every(fits))) {
      throw new ShapeError(`${must()} have shape ${showShape(shape)}, not ${show(sizes)}`);
    }
  }
  return feed as Value;
}

/** The values of `inputs`, in their order. `defaulted` names the inputs that have become constants. */
export function checkFeeds(op: string, inputs: Declared[], defaulted: string[], feeds: unknown): Value[] {
  if (!isRecord(feeds)) throw new ArgumentError(`${op}: feeds must be an object of tensors, not ${show(feeds)}`);
  const names = inputs.map(({ name }) => name);
  const unknown = Object.keys(feeds).find((name) => !names.includes(name) && feeds[name] !== undefined);
  if (unknown !== undefined) {
    throw new ArgumentError(
      defaulted.includes(unknown)
        ? `${op}: the input ${show(unknown)} cannot be fed: it has an initializer, whose value was built in at load`
        : `${op}: there is no input ${show(unknown)}, only ${show(names)}`,
    );
  }
  return inputs.map((input) => checkFeed(op, input, Object.hasOwn(feeds, input.name) ? feeds[input.name] : undefined));
}
