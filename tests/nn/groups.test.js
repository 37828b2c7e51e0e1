const { ArgumentError, F, Tensor, memory, noGrad, scope } = require('fourlane');
const { optim } = require('fourlane/nn');
const { expectClose, scoped } = require('../support');
const { decode, mapValues, snapshot, warningsOf } = require('./support.js');

const check = (name, body) => test(name, scoped(body));
const leaf = (...values) => Tensor.from(values, { dtype: 'float64', requiresGrad: true });
const copyOf = (owner) => mapValues(owner.stateDict(), (tensor) => tensor.clone());

/** A step on the sum of squares. */
const descend = (optimizer, ...parameters) =>
  scope(() => {
    optimizer.zeroGrad();
    for (const parameter of parameters) parameter.square().sum().backward();
    optimizer.step();
  });

describe('parameter groups', () => {
  check('have their own options, which may be written and are saved', () => {
    const [x, y] = [leaf(1), leaf(1)];
    const make = () => new optim.SGD([{ params: [x], weightDecay: 0 }, { params: [y] }], { lr: 0.25, weightDecay: 1 });
    const sgd = make();
    descend(sgd, x, y);
    expect([x.item(), y.item()]).toEqual([0.5, 0.25]);
    Object.assign(sgd.paramGroups[1], { weightDecay: 0, momentum: 0.5, dampening: 0.5 });
    descend(sgd, x, y);
    expect([x.item(), y.item()]).toEqual([0.25, 0.125]);
    const resumed = make();
    resumed.loadStateDict(sgd.stateDict());
    descend(resumed, x, y);
    expect([x.item(), y.item()]).toEqual([0.125, 0.03125]);
    resumed.lr = 2;
    expect(resumed.paramGroups.map(({ lr }) => lr)).toEqual([2, 2]);
    expect(() => new optim.SGD([x, y]).loadStateDict(sgd.stateDict())).toThrow(/param_groups\.1/);
  });

  check('refuse what would be lost or wrong', () => {
    const x = leaf(1);
    const [group] = new optim.Adam([x]).paramGroups;
    expect(() => (group.weight_decay = 0)).toThrow(/unknown option 'weight_decay'.*weightDecay/);
    expect(() => (group.lr = -1)).toThrow(ArgumentError);
    expect(() => new optim.Adam([{ params: [x] }, { params: [x] }])).toThrow(/twice/);
    expect(() => new optim.Adam([{ params: [x], momentum: 1 }])).toThrow(/unknown option 'momentum'/);
    expect(() => new optim.Adam([{ params: [x] }, x])).toThrow(/parameters\[1\]/);
    const sgd = new optim.SGD([x]);
    sgd.paramGroups[0].nesterov = true;
    expect(() => descend(sgd, x)).toThrow(/nesterov/);
  });

  check('an option set on the optimizer warns once, but the fields of a subclass are its own', () => {
    class Mine extends optim.AdamW {
      paramGroups = 'mine';
      eps = 5;
      update = null;
    }
    const x = leaf(1);
    const adam = new optim.AdamW([x]);
    expect(warningsOf(() => (adam.weightDecay = adam.weightDecay = 0))).toEqual([
      expect.stringMatching(/weightDecay.*paramGroups/),
    ]);
    expect(warningsOf(() => descend(new Mine([x], { lr: 0.5, weightDecay: 0 }), x))).toEqual([]);
    expectClose(x, [0.5]);
  });
});

test.each(require('../fixtures/nn/released.json'))(
  'a state dict of $name from the first release resumes (%#)',
  scoped(({ name, start, state, end }) => {
    const x = Tensor.from(start, { requiresGrad: true });
    const optimizer = new optim[name]([Tensor.ones([1]), x]);
    optimizer.loadStateDict(mapValues(state, decode));
    expect(Object.keys(optimizer.stateDict())).toEqual(Object.keys(state));
    for (let step = 0; step < 2; step++) descend(optimizer, x);
    expect(x.toArray()).toEqual(end);
  }),
);

describe('a subclass with update', () => {
  class Averaging extends optim.Optimizer {
    constructor(parameters) {
      super(parameters, { lr: 0.25, label: 'not saved' });
    }

    update(parameter, gradient, state, { lr }) {
      state.count = (state.count ?? 0) + 1;
      state.sum = state.sum ? state.sum.add(gradient) : gradient.clone();
      state.recent = [gradient, state.count > 1];
      parameter.assign(parameter.sub(state.sum.mul(lr / state.count)));
      this.after?.(parameter, gradient, state);
    }
  }

  check('has its state kept, saved and freed', () => {
    const x = leaf(8);
    const before = memory().tensors;
    const [first, second] = [new Averaging([x]), new Averaging([x])];
    descend(first, x);
    descend(first, x);
    expect([x.item(), memory().tensors - before]).toEqual([1, 2]);
    second.loadStateDict(first.stateDict());
    expect(snapshot(second)).toEqual(snapshot(first));
    first.delete();
    descend(second, x);
    expectClose(x, [1 - 26 / 12]);
    second.delete();
    expect(memory().tensors).toBe(before);
  });

  test.each([
    [(_parameter, _gradient, state) => state.sum.sum(5), /sum/],
    [(parameter, _gradient, state) => (state.kept = parameter), /clone/],
    [(_parameter, _gradient, state) => (state.map = new Map()), /state\.0\.map/],
  ])(
    'that fails leaves everything as it was (%#)',
    scoped((after, message) => {
      const [x, y] = [leaf(8), leaf(4)];
      const optimizer = new Averaging([x, y]);
      descend(optimizer, x, y);
      const before = [snapshot(optimizer), memory().tensors];
      optimizer.after = after;
      expect(() => descend(optimizer, x, y)).toThrow(message);
      expect([x.item(), y.item(), snapshot(optimizer), memory().tensors]).toEqual([4, 2, ...before]);
    }),
  );

  check('refuses keys that it did not write', () => {
    const optimizer = new Averaging([leaf(1)]);
    for (const key of ['state.1.sum', 'state.0.recent.0', 'other']) {
      expect(() => optimizer.loadStateDict({ ...copyOf(optimizer), [key]: Tensor.ones([]) })).toThrow(key);
    }
  });
});

check('step calls a closure with recording on, and returns its loss', () => {
  const x = leaf(3);
  const closure = () => {
    const loss = x.square().sum();
    loss.backward();
    return loss;
  };
  expect([noGrad(() => new optim.SGD([x], 0.25).step(closure)).item(), x.item()]).toEqual([9, 1.5]);
  expect(() => new optim.LBFGS([x]).step()).toThrow(/needs a closure/);
  expect(() => new optim.LBFGS([x]).step(() => {})).toThrow(/must return the loss/);
});

test.each(require('../fixtures/nn/lbfgs.json'))(
  'LBFGS with $options tries the points that PyTorch does, across state dicts',
  scoped(({ options, losses, end }) => {
    const [head, tail] = [leaf(-1.2), leaf(1, 0.5)];
    const seen = [];
    const closure = () => {
      for (const parameter of [head, tail]) parameter.zeroGrad();
      const first = F.cat([head, tail.index(':1')]);
      const loss = tail.sub(first.square()).square().mul(10).add(first.sub(1).square()).sum();
      loss.backward();
      seen.push(loss.item());
      return loss;
    };
    let state;
    for (let step = 0; step < 3; step++) {
      const lbfgs = new optim.LBFGS([head, tail], state ? {} : options);
      if (state) lbfgs.loadStateDict(state);
      lbfgs.step(closure);
      state = copyOf(lbfgs);
    }
    expectClose(Tensor.from([...seen, head.item(), ...tail.toArray()], 'float64'), [...losses, ...end], {
      rtol: 1e-6,
      atol: 1e-9,
    });
  }),
);

describe('a scheduler', () => {
  function build(optimizer, name, args, options) {
    if (name === 'SequentialLR')
      return new optim[name](
        optimizer,
        args[0].map((each) => build(optimizer, ...each)),
        args[1],
      );
    if (name === 'LambdaLR') return new optim[name](optimizer, [(epoch) => 1 / (1 + epoch), (epoch) => 0.9 ** epoch]);
    return new optim[name](optimizer, ...args, Object.keys(options).length > 0 ? options : undefined);
  }

  test.each(require('../fixtures/nn/schedules.json'))(
    '$name $options follows PyTorch, rebuilt from its state dict at each step',
    scoped(({ name, args, options, metrics, rows }) => {
      let state;
      for (const [epoch, row] of rows.entries()) {
        const adam = new optim.Adam([{ params: [leaf(1)], lr: 0.5 }, { params: [leaf(1)] }], 0.1);
        const scheduler = build(adam, name, args, options);
        if (state) scheduler.loadStateDict(state);
        const values = adam.paramGroups.flatMap(({ lr, betas }) => [lr, betas[0]]);
        expectClose(Tensor.from(values, 'float64'), row, { rtol: 1e-12, atol: 1e-15 });
        scheduler.step(name === 'ReduceLROnPlateau' ? metrics[epoch] : undefined);
        state = scheduler.stateDict();
      }
    }),
  );

  test('leaves nothing once its optimizer is deleted', () => {
    const before = memory().tensors;
    const x = leaf(1);
    const sgd = new optim.SGD([x]);
    new optim.StepLR(sgd, 1).stateDict();
    for (const owned of [sgd, x]) owned.delete();
    expect(memory().tensors).toBe(before);
  });

  check('refuses wrong arguments, and steps past the end of a cycle', () => {
    const sgd = new optim.SGD([leaf(1)]);
    expect(() => new optim.StepLR({}, 1)).toThrow(/must be an Optimizer/);
    expect(() => new optim.LambdaLR(sgd, () => NaN)).toThrow(/lrLambda\(0\)/);
    expect(() => new optim.SequentialLR(sgd, [new optim.StepLR(sgd, 1)], [2])).toThrow(/milestones/);
    expect(() => new optim.OneCycleLR(sgd, 1)).toThrow(/totalSteps/);
    const cycle = new optim.OneCycleLR(sgd, 1, 4);
    for (let step = 0; step < 4; step++) cycle.step();
    expect(() => cycle.step()).toThrow(/has ended/);
  });
});
