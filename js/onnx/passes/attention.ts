// softmax(query @ keyᵀ * scale + mask) @ value. The transposes around it are views, so the heads are read in place.
import type { Pass } from './draft.js';
import { anything, either, exactly, maybe, named, op, type Pattern, rewrite, such } from './patterns.js';
import { withReplay } from './replay.js';

/** An exporter that does not know the size of a head computes the scale from a shape, and ends with a root. */
const factor = such((name, lookup) => lookup.numbers(name)?.length === 1 || lookup.producer(name)?.op === 'Sqrt');

const scaled = (key: string, input: Pattern, divisor = factor) =>
  either(op('Mul', input, named(`${key}Factor`, factor)), op('Div', input, named(`${key}Divisor`, divisor)), input);

const product = op('MatMul', scaled('query', named('query')), scaled('key', named('key')));
const scores = scaled('scores', product, anything);

/** So low that a score added to it is lost, which makes a choice between the two the same as a mask. */
const lowest = named(
  'fill',
  such((name, lookup) => lookup.scalar(name)! < -1e30),
);
const chosen = either(
  op('Where', named('shown'), scores, lowest),
  op('Where', named('hidden'), lowest, scores),
  scores,
);
const masked = maybe((input) => op('Add', input, named('mask')), chosen);
const weights = named('weights', op('Softmax', masked));
const guarded = named('guarded', op('Where', op('IsNaN', weights), exactly(0), weights));
const ATTENTION = op('MatMul', either(guarded, weights), named('value'));

export const fuseAttention: Pass = (draft) =>
  rewrite(draft, ATTENTION, ({ values, nodes }, lookup) => {
    const softmax = lookup.producer(values.weights)!;
    const axis = (softmax.attributes.get('axis') as number | undefined) ?? (softmax.opset < 13 ? 1 : -1);
    const scales = ['query', 'key', 'scores']
      .flatMap((key) => [
        { name: values[`${key}Factor`], power: 1 },
        { name: values[`${key}Divisor`], power: -1 },
      ])
      .filter(({ name }) => name);
    const inputs = [
      values.query,
      values.key,
      values.value,
      values.mask,
      values.shown ?? values.hidden,
      ...scales.map(({ name }) => name),
    ];
    if (axis < -1) return undefined;
    const fill = lookup.scalar(values.fill) ?? 0;
    const attributes = {
      axis,
      powers: scales.map(({ power }) => power),
      addends: values.hidden ? [fill, 0] : [0, fill],
      isGuarded: values.guarded ? 1 : 0,
    };
    return withReplay(draft, nodes, { op: 'Attention', inputs, attributes });
  });
