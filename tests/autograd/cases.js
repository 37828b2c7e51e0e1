// Turns a case of tests/fixtures/autograd into tensors and a loss.
const { F, Ops, Tensor } = require('fourlane');

/** JSON cannot hold these numbers, so the fixture spells them. */
const SPELLED = ['NaN', 'Infinity', '-Infinity'];

function decode(value, makeTensor) {
  if (SPELLED.includes(value)) return Number(value);
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map((item) => decode(item, makeTensor));
  if ('tensor' in value) return makeTensor(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decode(item, makeTensor)]));
}

/** The same values, stored backwards and with the axes in reverse order. */
function strided(tensor) {
  if (tensor.ndim === 0) return tensor;
  const reversed = tensor.shape.map((_, axis) => tensor.ndim - 1 - axis);
  return tensor.flip(0).permute(reversed).clone().permute(reversed).index('::-1');
}

/** The inputs of a case, and the function that gives its loss from their present values. */
function prepare({ call, args, upstream }, dtype, layOut = (tensor) => tensor) {
  const inputs = [];
  const makeTensor = ({ tensor, shape, data, input }) => {
    const made = layOut(Tensor.from(data.map(Number), { shape, dtype: tensor === 'float' ? dtype : tensor }));
    if (input !== undefined) inputs[input] = made;
    return made;
  };
  const [first, ...rest] = decode(args, makeTensor);
  const weights = makeTensor(upstream);
  const [owner, name] = call.split('.');
  const loss = () => {
    const result = owner === 'Tensor' ? first[name](...rest) : { F, Ops }[owner][name](first, ...rest);
    const output = Array.isArray(result) ? result[1] : (result.values ?? result);
    if (String(output.shape) !== String(upstream.shape)) throw new Error(`${call} gave shape [${output.shape}]`);
    return output.mul(weights).sum();
  };
  return { inputs, weights, loss };
}

module.exports = { prepare, strided };
