const { ArgumentError, DeletedError, Random, Tensor } = require('fourlane');
const { scoped } = require('../support');

const draws = (random) => [random.nextFloat(), random.nextGaussian(), ...Tensor.randn([5], { random }).toArray()];

test(
  'a stream repeats itself from a state, and so does another',
  scoped(() => {
    const [random, other] = [new Random(3), new Random()];
    draws(random);
    const state = random.getState();
    expect([state.dtype, state.shape]).toEqual(['uint8', [32]]);
    const expected = draws(random);
    random.setState(state);
    other.setState(Tensor.fromByteArray(state.toByteArray(), 'uint8'));
    state.fill(1);
    expect(draws(other)).toEqual(expected);
    expect(draws(random)).toEqual(expected);
  }),
);

test(
  'reading the state of an unused stream leaves it as it is',
  scoped(() => {
    const random = new Random(5);
    random.getState();
    expect(draws(random)).toEqual(draws(new Random(5)));
  }),
);

test(
  'the default stream has a state too',
  scoped(() => {
    const state = Random.getState();
    const expected = Tensor.uniform([9]).toArray();
    Random.seed(1);
    Random.setState(state);
    expect(Tensor.uniform([9]).toArray()).toEqual(expected);
  }),
);

test(
  'what is no state is refused, and the stream goes on',
  scoped(() => {
    const random = new Random(7);
    const wrong = [Tensor.zeros([32], 'uint8'), Tensor.ones([31], 'uint8'), Tensor.ones([32]), new Uint8Array(32)];
    for (const state of wrong) expect(() => random.setState(state)).toThrow(ArgumentError);
    const state = random.getState();
    state.delete();
    expect(() => Random.setState(state)).toThrow(DeletedError);
    expect(draws(random)).toEqual(draws(new Random(7)));
  }),
);
