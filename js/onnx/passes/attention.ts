// softmax(query @ keyᵀ * scale + mask) @ value. The transposes around it are views, so the heads are read in place.
import type { Pass } from './draft.js';
import { either, exactly, maybe, named, op, type Pattern, rewrite, such } from './patterns.js';
import { withReplay } from './replay.js';

/** An exporter that does not know the size of a head computes the scale from a shape, and ends with a root. */
const factor = such((name, lookup) => lookup.numbers(name)?.length === 1 || lookup.producer(name)?.op === 'Sqrt');

const scaled = (key: string, input: Pattern) =>
  either(op('Mul', input, named(`${key}Factor`, factor)), op('Div', input, named(`${key}Divisor`, factor)), input);

const scores = scaled('scores', op('MatMul', scaled('query', named('query')), scaled('key', named('key'))));
const masked = maybe((input) => op('Add', input, named('mask')), scores);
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
    const inputs = [values.query, values.key, values.value, values.mask, ...scales.map(({ name }) => name)];
    if (axis < -1) return undefined;
    const attributes = { axis, powers: scales.map(({ power }) => power), isGuarded: values.guarded ? 1 : 0 };
    return withReplay(draft, nodes, { op: 'Attention', inputs, attributes });
  });
