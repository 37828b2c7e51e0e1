// Runs one node.
import { FormatError, FourlaneError, scope, ShapeError, Tensor } from '../index.js';
import { messageOf, show } from '../support/values.js';
import type { Node } from './graph.js';
import type { Input, Operator, Results } from './operators/operator.js';
import { anotherHandle, asNumbers, asTensor, Host, MOST_ON_HOST, type Value } from './values.js';

export type AttributeValues = Record<string, unknown>;

export function attributesFor(node: Node, { attributes = {} }: Operator): AttributeValues {
  const entries = Object.entries(attributes).map(([name, { read, fallback }]) => {
    const value = node.attributes.get(name);
    return [name, (value !== undefined && read ? read(value as never) : value) ?? fallback];
  });
  return Object.fromEntries(entries);
}

function inForm(form: Input, value: Value | undefined, place: number): unknown {
  if (value === undefined || form === 'value' || form === 'value?') return value;
  const wantsSequence = form.startsWith('sequence');
  if (value === null || Array.isArray(value) !== wantsSequence) {
    throw new FormatError(`input ${place + 1} must be a ${wantsSequence ? 'sequence' : 'tensor'}`);
  }
  if (!form.startsWith('number')) return value instanceof Host && !form.startsWith('shaped') ? asTensor(value) : value;
  const numbers = asNumbers(value as Tensor | Host);
  if (form.startsWith('numbers')) return numbers;
  if (numbers.length !== 1) throw new ShapeError(`input ${place + 1} must hold one value, not ${numbers.length}`);
  return numbers[0];
}

const isExactHost = (value: Value | undefined): value is Host => value instanceof Host && value.isExact;

/** Gives every result handles of its own, so that each can be deleted at its last use. */
function ownResults(results: Results, given: readonly unknown[]): (Value | undefined)[] {
  const list = (Array.isArray(results) ? results : [results]) as (Value | undefined)[];
  const mayHoldAny = given.some(Array.isArray);
  return list.map((result, place) => {
    if (Array.isArray(result)) return anotherHandle(result);
    if (result instanceof Host) return result.tensor ? anotherHandle(result) : result;
    const isBorrowed = mayHoldAny || given.includes(result) || list.indexOf(result) < place;
    return result instanceof Tensor && isBorrowed ? result.detach() : result;
  });
}

function located(op: string, node: Node, error: unknown): Error {
  // What an operator did not foresee comes from a node that breaks its specification.
  const Class = error instanceof FourlaneError ? (error.constructor as typeof FourlaneError) : FormatError;
  const problem = messageOf(error).replace(`${op}: `, '');
  return new Class(`${op}: in ${node.op} ${show(node.name || (node.outputs[0] ?? ''))}: ${problem}`, { cause: error });
}

/** The node's outputs, as values of the open scope. `op` is the public function, for messages. */
export function runNode(
  op: string,
  node: Node,
  operator: Operator,
  attributes: AttributeValues,
  values: (Value | undefined)[],
): (Value | undefined)[] {
  try {
    if (operator.onHost && values.every(isExactHost)) {
      const result = operator.onHost(values, attributes);
      if (result?.isExact && result.values.length <= MOST_ON_HOST)
        return [result.tensor ? anotherHandle(result) : result];
    }
    let outputs: (Value | undefined)[] = [];
    scope(() => {
      const given = values.map((value, place) => inForm(operator.inputs[place] ?? operator.rest, value, place));
      const results = ownResults(operator.run(given as never, attributes, node), given);
      const missing = node.outputs.findIndex((name, place) => name !== '' && results[place] === undefined);
      if (missing >= 0) throw new FormatError(`it has no output ${missing + 1}`);
      outputs = node.outputs.map((name, place) => (name === '' ? undefined : results[place]));
      // A scope searches a list for handles, which would take longer than most nodes do.
      return outputs.length !== 1 ? outputs : outputs[0] instanceof Host ? undefined : outputs[0];
    });
    return outputs;
  } catch (error) {
    throw located(op, node, error);
  }
}
