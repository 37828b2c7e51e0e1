// The inputs and digests of fixtures/backward/generate.py.
const { F, Tensor } = require('fourlane');

const SUMS = 5;

function noiseValues(count, seed) {
  const values = new Float32Array(count);
  for (let index = 0; index < count; index++) {
    const place = (index % 1_000_003) + 7919 * seed;
    values[index] = (((((place * place) % 1_000_003) * 31 + place) % 257) - 128) / 128;
  }
  return values;
}

const countOf = (shape) => shape.reduce((a, b) => a * b, 1);
const noise = (shape, seed, dtype = 'float32') => Tensor.from(noiseValues(countOf(shape), seed), { shape, dtype });

function digest(tensor) {
  const values = tensor.detach().flatten().toArray();
  const dot = (weights) => values.reduce((sum, value, index) => sum + value * weights[index], 0);
  const sums = Array.from({ length: SUMS }, (_, index) => dot(noiseValues(values.length, 20 + index)));
  return [Math.sqrt(dot(values)), ...sums];
}

const MAKERS = {
  floats: (values) => values,
  flags: (values, { shape }) => {
    const rows = Array.from({ length: shape.at(-2) }, (_, row) => [row % 7 !== 3]);
    return F.logicalAnd(values.gt(-0.5), Tensor.from(rows, { dtype: 'bool' }));
  },
  classes: (values, { count }) => F.remainder(values.mul(128).add(128).to('int32'), count),
  shares: (values) => values.abs().add(0.5),
};

/** A case's leaves, and the function that gives its result. `make` is like `noise`. */
function prepare({ call, args, options }, dtype, make = noise) {
  const leaves = [];
  const build = (value) => {
    if (!value?.make) return value;
    const tensor = MAKERS[value.make](make(value.shape, leaves.length + 1, dtype), value);
    if (value.make === 'floats') {
      tensor.requiresGrad = true;
      leaves.push(tensor);
    }
    return tensor;
  };
  const given = args.map(build);
  const named = Object.fromEntries(Object.entries(options).map(([key, value]) => [key, build(value)]));
  if (Object.keys(named).length > 0) given.push(named);
  return { leaves, forward: () => F[call](...given) };
}

module.exports = { digest, noise, prepare };
