const { ArgumentError, DTypeError, DeletedError, GradError, ShapeError, Tensor, memory, scope } = require('fourlane');
const { clipGradNorm, optim } = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { decode, snapshot } = require('./support.js');

const RUNS = [...require('../fixtures/nn/optimizers.json'), ...require('../fixtures/nn/rmsprop.json')];

const check = (name, body) => test(name, scoped(body));
const leaf = (...values) => Tensor.from(values, { requiresGrad: true });
const addGradient = (parameter, gradient) => scope(() => parameter.mul(gradient).sum().backward());

/** Runs a case on `parameter`, whose last axis holds the case's values. */
function follow({ name, options, start, gradients }, parameter) {
  parameter.assign(decode(start)).requiresGrad = true;
  const optimizer = new optim[name]([parameter], options);
  for (const gradient of decode(gradients).split(1)) {
    optimizer.zeroGrad();
    addGradient(parameter, gradient);
    optimizer.step();
  }
  return optimizer;
}

describe.each(RUNS.map((run) => [run.name, run.options, run]))('%s %j', (_name, _options, run) => {
  check('follows PyTorch in float64, with the same state', () => {
    const parameter = Tensor.zeros([7], 'float64');
    const state = follow(run, parameter).stateDict();
    expectClose(parameter, run.end.data, { rtol: 1e-10, atol: 1e-12 });
    for (const [key, expected] of Object.entries(run.state))
      expectClose(state[key], expected, { rtol: 1e-10, atol: 1e-12 });
  });

  check('updates a large float32 view alike throughout, and nothing beside it', () => {
    const storage = Tensor.full([20_003, 7], 9);
    const parameter = storage.index('1:-1');
    follow(run, parameter);
    expectClose(parameter.index(0), run.end.data);
    expect(parameter.eq(parameter.index(0)).all().item()).toBe(1);
    expect(storage.index([0, -1]).eq(9).all().item()).toBe(1);
  });

  check('updates strided and half parameters', () => {
    const [strided, half] = [Tensor.zeros([14]).index('::-2'), Tensor.zeros([7], 'float16')];
    for (const parameter of [strided, half]) follow(run, parameter);
    expectClose(strided, run.end.data);
    expectClose(half, run.end.data, { atol: 5e-3 });
  });
});

describe('an optimizer', () => {
  check('skips a parameter without a gradient, and takes up one that is unfrozen later', () => {
    const [unused, frozen] = [leaf(1), Tensor.from([1])];
    const adam = new optim.AdamW([unused, frozen], { lr: 0.5, weightDecay: 1 });
    adam.step();
    expect(Object.keys(adam.stateDict())).not.toContain('state.1.step');
    frozen.requiresGrad = true;
    addGradient(frozen, 3);
    adam.step();
    expectClose([unused, frozen], [[1], [0]]);
    expect(snapshot(adam)).toMatchObject({ 'state.0.step': 0, 'state.1.step': 1 });
  });

  check('follows a changed lr', () => {
    const x = leaf(1);
    const sgd = new optim.SGD([x], 0.5);
    addGradient(x, 1);
    sgd.step();
    sgd.lr /= 2;
    sgd.step();
    expect([x.item(), sgd.lr]).toEqual([0.25, 0.25]);
    expect(() => (sgd.lr = NaN)).toThrow(ArgumentError);
  });

  check('counts a step as a write', () => {
    const x = leaf(1);
    const stale = x.square();
    addGradient(x, 1);
    new optim.SGD([x]).step();
    expect(() => stale.backward()).toThrow(GradError);
  });

  check('lets a decayed moment reach zero, where arithmetic is quick', () => {
    const x = leaf(1);
    const adam = new optim.Adam([x]);
    addGradient(x, 1);
    adam.step();
    x.grad().fill(0);
    for (let step = 0; step < 1100; step++) adam.step();
    expect(adam.stateDict()['state.0.exp_avg'].item()).toBe(0);
  });

  test('owns its state, but not its parameters', () => {
    const before = memory().bytes;
    const [x, y] = [leaf(1), leaf(2)];
    const adam = scope(() => new optim.Adam([x, y]));
    addGradient(x, 1);
    const state = scope(() => adam.stateDict());
    y.delete();
    expect(() => adam.step()).toThrow(new DeletedError('step: parameters[1] has been deleted'));
    expect(Object.values(state).some((tensor) => tensor.isDeleted())).toBe(false);
    adam.delete();
    expect(() => adam.step()).toThrow(new DeletedError('step: the optimizer has been deleted'));
    expect(x.item()).toBe(1);
    x.delete();
    expect(memory().bytes).toBe(before);
  });

  check('loads options with the state', () => {
    const x = leaf(1, 2);
    const source = new optim.Adam([x], { lr: 0.3, betas: [0.5, 0.6], amsgrad: true });
    addGradient(x, 2);
    source.step();
    const target = new optim.Adam([x]);
    target.loadStateDict(source.stateDict());
    target.loadStateDict(target.stateDict());
    expect(snapshot(target)).toEqual(snapshot(source));
    expect(target.lr).toBe(0.3);
  });

  test.each([
    [() => new optim.SGD([leaf(1, 2)]).stateDict(), ArgumentError],
    [() => new optim.Adam([leaf(1, 2, 3)]).stateDict(), ShapeError],
    [() => new optim.Adam([leaf(1, 2), leaf(3)]).stateDict(), ArgumentError],
    [({ 'state.0.exp_avg': _, ...rest }) => rest, ArgumentError],
    [(state) => ({ ...state, 'state.0.step': Tensor.scalar(-1) }), ArgumentError],
    [(state) => ({ ...state, 'param_groups.0.betas': Tensor.from([1, 2]) }), ArgumentError],
    [(state) => ({ ...state, 'param_groups.0.amsgrad': Tensor.ones([2]) }), ShapeError],
    [() => null, ArgumentError],
  ])(
    'changes nothing when it refuses a state dict (%#)',
    scoped((spoil, type) => {
      const adam = new optim.Adam([leaf(1, 2)], 0.7);
      const before = snapshot(adam);
      expect(() => adam.loadStateDict(spoil(new optim.Adam([leaf(1, 2)]).stateDict()))).toThrow(type);
      expect(snapshot(adam)).toEqual(before);
    }),
  );

  test.each([
    ['SGD', () => [[]], ArgumentError, /SGD: parameters is empty/],
    ['SGD', (x) => [x], ArgumentError, /parameters must be an array/],
    ['SGD', (x) => [[x, x]], ArgumentError, /twice/],
    ['SGD', (x) => [[x.exp()]], GradError, /parameters\[0\]/],
    ['SGD', (x) => [[x.to('int32')]], DTypeError, /parameters\[0\]/],
    ['SGD', (x) => [[x], { nesterov: true }], ArgumentError, /nesterov/],
    ['Adam', (x) => [[x], { lr: -1 }], ArgumentError, /lr must be/],
    ['Adam', (x) => [[x], { betas: [0.9] }], ArgumentError, /betas/],
    ['AdamW', (x) => [[x], { betas: [0.9, 1] }], ArgumentError, /AdamW: betas\[1\]/],
    ['AdamW', (x) => [[x], { weight_decay: 0 }], ArgumentError, /unknown option 'weight_decay'.*weightDecay/],
  ])(
    '%s refuses wrong arguments (%#)',
    scoped((name, argumentsOf, type, message) => {
      expect(() => new optim[name](...argumentsOf(leaf(1)))).toThrow(type);
      expect(() => new optim[name](...argumentsOf(leaf(1)))).toThrow(message);
    }),
  );
});

describe('clipGradNorm', () => {
  test.each([
    [[6.5], 13, 0.5],
    [[20], 13, 1],
    [[Infinity], 13, 1],
    [[0], 13, 0],
    [[1.9, 1], 19, 0.1],
    [[3, { normType: Infinity }], 12, 0.25],
  ])(
    'with %j finds a norm of %f and scales by %f',
    scoped((args, norm, scale) => {
      const [x, y] = [leaf(0, 0), Tensor.zeros([], { dtype: 'float64', requiresGrad: true })];
      addGradient(x, Tensor.from([3, -4]));
      addGradient(y, 12);
      expect(clipGradNorm([x, y, leaf(1), x], ...args)).toBeCloseTo(norm, 5);
      expectClose(x.grad(), [3 * scale, -4 * scale]);
      expectClose(y.grad(), 12 * scale);
    }),
  );

  check('gives 0 without gradients, NaN for a NaN, and refuses a negative bound', () => {
    const x = leaf(1);
    expect(clipGradNorm([x], 1)).toBe(0);
    addGradient(x, NaN);
    expect(clipGradNorm([x], 1)).toBeNaN();
    expect(() => clipGradNorm([x], -1)).toThrow(/clipGradNorm: maxNorm/);
  });
});

check('a step that cannot write one parameter updates none', () => {
  const [plain, expanded] = [leaf(1), Tensor.ones([1]).expand([3])];
  expanded.requiresGrad = true;
  for (const parameter of [plain, expanded]) addGradient(parameter, 1);
  expect(() => new optim.SGD([plain, expanded], 0.5).step()).toThrow(/step: cannot write to an expanded view/);
  expect(plain.item()).toBe(1);
});
