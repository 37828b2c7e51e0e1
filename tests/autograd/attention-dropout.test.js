const { ArgumentError, F, Random, Tensor, grad } = require('fourlane');
const { expectClose, scoped } = require('../support');
const { noise } = require('./support/sized.js');

const attend = (inputs, options) => F.scaledDotProductAttention(...inputs, options);
const dropping = (dropoutP, seed = 1) => ({ dropoutP, random: new Random(seed) });

/** What dropout multiplies each weight by: equal scores, and the identity as values, show it. */
function factors(shape, p, seed) {
  const keys = shape.at(-1);
  const inputs = [Tensor.zeros([...shape.slice(0, -1), 1]), Tensor.zeros([keys, 1]), Tensor.eye(keys)];
  return attend(inputs, dropping(p, seed)).mul(keys);
}

test(
  'it keeps each weight by its own chance, and scales those that it keeps',
  scoped(() => {
    const drawn = factors([4, 250, 400], 0.3);
    const kept = drawn.gt(0).to('float32');
    expectClose(drawn, kept.div(0.7), { rtol: 1e-5 });
    // Each bound is five standard deviations.
    const centered = kept.sub(0.7).div(Math.sqrt(0.21));
    const meanOf = (values) => Math.abs(values.mean().item()) * Math.sqrt(values.size);
    expect(meanOf(centered)).toBeLessThan(5);
    for (const axis of [0, 1, 2]) {
      for (const shift of [1, 2, 3]) expect(meanOf(centered.mul(F.roll(centered, shift, axis)))).toBeLessThan(5);
    }
    expect(
      meanOf(
        centered.mul(
          factors([4, 250, 400], 0.3, 2)
            .sub(1)
            .mul(Math.sqrt(0.7 / 0.3)),
        ),
      ),
    ).toBeLessThan(5);
  }),
);

test.each([[[2, 3, 5, 7]], [[3, 17, 33]], [[9, 300]]])(
  'on scores of %j, a seed drops the weights that dropout would, and leaves the stream in the same place',
  scoped((shape) => {
    const [fused, plain] = [new Random(5), new Random(5)];
    const keys = shape.at(-1);
    const inputs = [Tensor.zeros([...shape.slice(0, -1), 1]), Tensor.zeros([keys, 1]), Tensor.eye(keys)];
    const expected = F.dropout(Tensor.ones(shape), { p: 0.3, random: plain }).div(keys);
    expectClose(attend(inputs, { dropoutP: 0.3, random: fused }), expected, { rtol: 1e-5 });
    expect(fused.nextFloat()).toBe(plain.nextFloat());
  }),
);

test.each([
  ['float32', 131, 1e-4],
  ['float32', 1, 1e-4],
  ['float64', 131, 1e-10],
])(
  'in %s with %i queries, the result and the gradients are those of one mask',
  scoped((dtype, queries, rtol) => {
    const shapes = [
      [2, 2, queries, 6],
      [2, 1, 310, 6],
      [2, 1, 310, 5],
      [queries, 310],
    ];
    const leaves = shapes.map((shape, index) => noise(shape, index, dtype));
    for (const leaf of leaves) leaf.requiresGrad = true;
    const [q, k, v, mask] = leaves;
    const kept = factors([2, 2, queries, 310], 0.4).gt(0).to(dtype);
    const scores = q.matmul(k.transpose(-1, -2)).mul(0.5).add(mask);
    const hidden = F.tril(Tensor.ones([queries, 310]), 310 - queries).log();
    const expected = F.softmax(scores.add(hidden), -1).mul(kept).div(0.6).matmul(v);
    const actual = attend([q, k, v], { mask, causal: true, scale: 0.5, ...dropping(0.4) });
    const results = (output) => [output, ...grad(output.mul(noise(output.shape, 9)).sum(), leaves)];
    const wanted = results(expected);
    results(actual).forEach((result, index) => expectClose(result, wanted[index], { rtol, atol: rtol / 100 }));
  }),
);

test(
  'it draws from its stream only if it drops, and takes chances from 0 to 1',
  scoped(() => {
    const inputs = [1, 2, 3].map((seed) => noise([9, 4], seed));
    const random = new Random(1);
    expect(attend(inputs, { dropoutP: 0, random }).toArray()).toEqual(attend(inputs).toArray());
    const [first, second] = [0, 1].map(() => attend(inputs, { dropoutP: 0.5, random }).toArray());
    expect(first).toEqual(attend(inputs, dropping(0.5)).toArray());
    expect(second).not.toEqual(first);
    expect(attend(inputs, dropping(1)).abs().sum().item()).toBe(0);
    for (const p of [-0.1, 1.5, NaN]) expect(() => attend(inputs, dropping(p))).toThrow(ArgumentError);
  }),
);
