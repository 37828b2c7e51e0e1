// Makes up inputs that an ONNX model is likely to take, for `npm run onnx` and the demo page.
import { Tensor } from 'fourlane';

/** @typedef {import('fourlane/onnx').ValueInfo} ValueInfo */

const LENGTH = 16;
const SAMPLE_RATE = 16_000;

/** A size that the model leaves unnamed goes by its place, as in `pixels[0]`. */
const nameOfSize = (size, axis, { name }) => size || `${name}[${axis}]`;

/** One short text, one image or a second of sound, and an empty cache. */
function likelySize(size, axis, { name, shape, dtype }) {
  if (/batch/i.test(size) || (axis === 0 && shape.length > 1)) return 1;
  if (/past/i.test(name)) return 0;
  // Whisper takes exactly 30 seconds.
  if (name === 'input_features' && shape.length === 3) return axis === 1 ? 80 : 3000;
  if (dtype.includes('float') && shape.length < 3 && /audio|wave|input_values|samples/i.test(`${name} ${size}`)) {
    return SAMPLE_RATE;
  }
  if (shape.length !== 4 || /mask/i.test(name)) return LENGTH;
  const hasChannelsLast = [1, 3, 4].includes(shape[3]);
  return axis === 1 && !hasChannelsLast ? 3 : 224;
}

/**
 * The sizes that `inputs` leave open, by name, each with a likely value.
 * @param {ValueInfo[]} inputs
 * @returns {Map<string, number>}
 */
export function openSizes(inputs) {
  const sizes = new Map();
  for (const input of inputs) {
    for (const [axis, size] of input.shape.entries()) {
      if (typeof size === 'number') continue;
      const name = nameOfSize(size, axis, input);
      if (!sizes.has(name)) sizes.set(name, likelySize(size, axis, input));
    }
  }
  return sizes;
}

/** A text's length is that of the text, a mask hides nothing, and of types and speakers there may be only one. */
function likelyInteger({ name, dtype }, length) {
  if (dtype === 'bool') return Number(/mask/i.test(name));
  if (/lengths?$/i.test(name)) return length;
  if (/^sr$|rate$/i.test(name)) return SAMPLE_RATE;
  return /^sid$|type_ids|segment/i.test(name) ? 0 : 1;
}

function madeUp(input, shape, values, length) {
  const { name, dtype } = input;
  if (values?.length > 1) return Tensor.from(values, { dtype, shape });
  if (values?.length === 1) return Tensor.full(shape, values[0], { dtype });
  if (dtype.includes('float'))
    return (/mask/i.test(name) ? Tensor.ones(shape) : Tensor.uniform(shape).add(0.5)).to(dtype);
  if (/position/i.test(name) && shape.length > 0)
    return Tensor.zeros(shape)
      .add(Tensor.arange(shape.at(-1)))
      .to(dtype);
  return Tensor.full(shape, likelyInteger(input, length)).to(dtype);
}

/**
 * Call it in a scope. `sizes` are by the names of `openSizes`; `shapes` and `fills` are by input, and a fill is one
 * value or all of them.
 * @param {ValueInfo[]} inputs
 * @param {{ sizes: Map<string, number>, shapes: Map<string, number[]>, fills: Map<string, number[]> }} settings
 * @returns {Record<string, Tensor | Tensor[]>}
 */
export function madeUpFeeds(inputs, { sizes, shapes, fills }) {
  const all = new Map([...openSizes(inputs), ...sizes]);
  const shapeOf = (input) =>
    shapes.get(input.name) ??
    input.shape.map((size, axis) => (typeof size === 'number' ? size : all.get(nameOfSize(size, axis, input))));
  const length = inputs.map(shapeOf).find((shape) => shape.length > 1)?.[1] ?? LENGTH;
  const feeds = inputs.map((input) => {
    const tensor = madeUp(input, shapeOf(input), fills.get(input.name), length);
    return [input.name, input.isSequence ? [tensor] : tensor];
  });
  return Object.fromEntries(feeds);
}
