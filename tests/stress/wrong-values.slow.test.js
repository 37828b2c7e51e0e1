const fourlane = require('fourlane');
const { compile, readAllCalls } = require('../functional/support/calls.js');
const { data, special, tensor } = require('../functional/support/inputs.js');
const { scoped } = require('../support/index.js');
const { stillWorks } = require('./support/outcome.js');
const { faultsOf, placesIn } = require('./support/wrong-values.js');

const { BlockSparseTensor, CooTensor, CsrTensor, F, Ops, QuantizedTensor, Random, Shapes, Tensor } = fourlane;

afterEach(() => expect(stillWorks()).toBe(true));

describe('F and Ops', () => {
  // The fixtures hold a valid call with every option of every function.
  const valid = readAllCalls().filter(
    ({ source, isRefused }) => !isRefused && /^(F|Ops)\.\w+\((?!.*(F|\))\.)/.test(source),
  );
  const names = [...new Set(valid.map(({ name }) => name))];
  const SIZES = /^(dims?|dim[12]|groups|numClasses)$/;
  const WHOLE = /^(stride|padding|outputPadding|dilation|size|offset|diagonal|ignoreIndex|divisorOverride)$/;
  // Where a number given by position need not be whole. Elsewhere it is an axis, a size or an index.
  const FRACTIONAL = `add sub mul div floorDivide remainder fmod pow atan2 maximum minimum logaddexp eq ne lt le gt ge
    logicalAnd logicalOr logicalXor where clamp maskedFill scatter nanToNum leakyRelu elu softplus norm normalize
    cdist hypot copysign lerp isclose quantile searchsorted`;
  const takesFractions = (name) => name.startsWith('Ops.') || FRACTIONAL.split(/\s+/).includes(name);

  /** One argument list for each way that the fixtures spell a function's arguments. */
  function spellings(name) {
    const spy = new Proxy({}, { get: () => Array.of.bind(Array) });
    const bySpelling = new Map();
    for (const { source } of valid.filter((call) => call.name === name)) {
      const spelling = source.replace(/(data|tensor|special)\(.*?\)/g, 'x').replace(/\[.*?\]|'.*?'|-?[\d.]+/g, '_');
      if (!bySpelling.has(spelling)) bySpelling.set(spelling, compile(source)(spy, spy, data, tensor, special));
    }
    return [...bySpelling.values()];
  }

  test.each(names)(
    '%s',
    scoped((name) => {
      const [owner, key] = name.startsWith('Ops.') ? [Ops, name.slice(4)] : [F, name];
      const lists = spellings(name);
      const required = Math.min(
        ...lists.map(
          (args) =>
            new Set(
              placesIn(args)
                .map((place) => place.key)
                .filter(Number.isInteger),
            ).size,
        ),
      );
      const traitsOf = ({ key: at, original, isEntry }) => ({
        isOptional:
          !isEntry && (typeof at === 'string' || at >= required || (at > 0 && /clamp|conv|linear/.test(name))),
        isSize: SIZES.test(at),
        isWhole:
          typeof at === 'string'
            ? SIZES.test(at) || WHOLE.test(at)
            : typeof original === 'number' && !takesFractions(name),
      });
      expect([...new Set(lists.flatMap((args) => faultsOf(key, owner[key], args, traitsOf)))]).toEqual([]);
    }),
  );
});

const x = () => Tensor.ones([2, 2]);
const one = () => 1;
const made = () => ({ dtype: 'float32', requiresGrad: false });
const random = () => ({ random: new Random(1) });
const leaf = () => Tensor.ones([], { requiresGrad: true });

// name: [the kind of each argument, valid arguments]. Kinds: s, a size or shape; w, a whole number; t, any text;
// ?, optional; ., anything else.
const CALLS = {
  Tensor: [
    () => Tensor,
    {
      from: ['.', () => [[1, 2], { shape: [2], ...made() }]],
      scalar: ['.', () => [1, made()]],
      vector: ['.', () => [[1, 2], made()]],
      matrix: ['..', () => [[1], [2]]],
      fromFloatArray: ['.', () => [[1, 2], { shape: [2] }]],
      fromIntArray: ['w', () => [[1, 2], { shape: [2] }]],
      fromByteArray: ['.', () => [new Uint8Array(4), { dtype: 'int16', shape: [2] }]],
      fromImageData: ['.', () => [{ data: new Uint8ClampedArray(4), width: 1, height: 1 }, { channels: 3 }]],
      zeros: ['s', () => [[2], made()]],
      ones: ['s?', () => [[2], 'int8']],
      full: ['s.', () => [[2], 1, made()]],
      eye: ['s', () => [2, made()]],
      zerosLike: ['.', () => [x(), made()]],
      onesLike: ['.', () => [x(), made()]],
      arange: ['.??', () => [0, 4, 2, made()]],
      linspace: ['..s', () => [0, 1, 3, made()]],
      logspace: ['..s', () => [0, 1, 3, { base: 2, ...made() }]],
      fullLike: ['..', () => [x(), 1, made()]],
      randnLike: ['.', () => [x(), { mean: 0, std: 1, ...random() }]],
      uniformLike: ['.', () => [x(), { min: 0, max: 1, ...random() }]],
      init: ['s.', () => [[2], one, made()]],
      randn: ['s', () => [[2], { mean: 0, std: 1, ...random() }]],
      uniform: ['s', () => [[2], { min: 0, max: 1, ...random() }]],
      randperm: ['s', () => [2, random()]],
      randomInt: ['s', () => [[2], { min: 0, max: 5, ...random() }]],
      randomInit: ['s.', () => [[2], one, random()]],
    },
  ],
  'a tensor': [
    x,
    {
      get: ['ss', () => [0, 1]],
      toTypedArray: ['?', () => ['int32']],
      withData: ['.', () => [one]],
      index: ['??', () => [0, [1]]],
      set: ['?.', () => [[0], 1]],
      fill: ['.', () => [1]],
      assign: ['.', () => [x()]],
      to: ['.', () => ['int8']],
      dropout: ['', () => [{ p: 0.5, ...random() }]],
      bernoulli: ['', () => [{ p: 0.5, ...random() }]],
      multinomial: ['s', () => [1, { replacement: true, ...random() }]],
      sample: ['', () => [{ temperature: 1, topK: 1, topP: 1, ...random() }]],
    },
  ],
  'Tensor, with a generator': [() => Tensor, { randomInt: ['s', () => [[2], { generator: () => [1, 2] }]] }],
  Shapes: [
    () => Shapes,
    {
      elementCount: ['w', () => [[2]]],
      transformShape: ['s', () => [[2]]],
      reshape: ['?s', () => [new Int8Array(2), [2]]],
      flattenString: ['t', () => [['a']]],
      ...Object.fromEntries(
        'Boolean Byte Short Int Long Float Double String'
          .split(' ')
          .map((type) => [`new${type}Array`, ['s', () => [[2]]]]),
      ),
    },
  ],
  Random: [() => Random, { seed: ['w', () => [1]], setState: ['.', () => [Random.getState()]] }],
  'a Random': [() => new Random(1), { nextInt: ['w', () => [5]] }],
  'the entry': [
    () => fourlane,
    {
      scope: ['.', () => [one]],
      noGrad: ['.', () => [one]],
      fuse: ['.', () => [Ops.neg]],
      grad: ['..', () => ((input) => [input, [input]])(leaf())],
    },
  ],
  'a fused function': [() => ({ fuse: fourlane.fuse((a, b) => Ops.add(a, b)) }), { fuse: ['..', () => [x(), x()]] }],
  'a constructor': [
    () =>
      new Proxy(fourlane, {
        get:
          (entry, name) =>
          (...args) =>
            new entry[name](...args),
      }),
    {
      Random: ['?', () => [1]],
      CooTensor: ['ss.s.s', () => [[1], [1], [5], [2, 2], 'float32', 1]],
      CsrTensor: ['ss.s.s', () => [[0, 1, 1], [1], [5], [2, 2], 'float32', 1]],
      BlockSparseTensor: [
        'ss.ss.s',
        () => [[0, 0], [1, 2], [5], [1, 1, 1], [2, 2], 'float32', 1, { layout: 'blocksFirst' }],
      ],
    },
  ],
  BlockSparseTensor: [
    () => BlockSparseTensor,
    { fromDense: ['.', () => [x(), { blockShape: [1, 1], sparsity: 0.5 }]] },
  ],
  CooTensor: [() => CooTensor, { fromDense: ['.', () => [x()]] }],
  CsrTensor: [() => CsrTensor, { fromDense: ['.', () => [x()]] }],
  QuantizedTensor: [() => QuantizedTensor, { fromDense: ['..', () => [Tensor.ones([2, 32]), 'q8_0']] }],
};
const OPTION_KINDS = { shape: 's', channels: 's', width: 's', height: 's', blockShape: 's', topK: 'w' };

describe.each(Object.entries(CALLS))('%s', (_, [receiver, calls]) => {
  test.each(Object.entries(calls))(
    '%s',
    scoped((name, [kinds, makeArgs]) => {
      const traitsOf = ({ key }) => {
        const kind = kinds[key] ?? OPTION_KINDS[key];
        const isOptional = kind === '?' || typeof key === 'string';
        return { isOptional, isText: kind === 't', isSize: kind === 's', isWhole: kind === 's' || kind === 'w' };
      };
      expect(faultsOf(name, (...args) => receiver()[name](...args), makeArgs(), traitsOf)).toEqual([]);
    }),
  );
});

test('validateShape never throws', () => {
  const cyclic = [];
  cyclic.push(cyclic);
  const wrong = [undefined, null, 'text', NaN, [NaN], [-1], [2.5], [Symbol('wrong')], cyclic, Object.create(null)];
  expect(wrong.filter((shape) => Shapes.validateShape(shape))).toEqual([]);
});
