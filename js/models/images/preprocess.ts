import { type ImageLike, ShapeError, Tensor } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { isCount, tagOf } from '../../support/values.js';
import { CHANNELS, type Filter, resizeAndCrop } from './resize.js';

export type Size = [height: number, width: number];

/** How a model wants its images. */
export interface Preprocessing {
  /** What the image is scaled to. One number is for its shorter side, and keeps its proportions. */
  resized: Size | number;
  /** What is then cut out of its centre, for the model to see. */
  size: Size;
  /** Where the cut starts, given how many pixels are too many. */
  margin(surplus: number): number;
  mode: Filter;
  /** The level of a byte that becomes 1. */
  full: number;
  mean: number[];
  std: number[];
}

export function checkImage(op: string, image: ImageLike): void {
  const hasPixels = [image?.width, image?.height].every((side) => isCount(side) && side > 0);
  if (!hasPixels) refuse(image, op, 'image', '{ data, width, height } with at least one pixel');
  const { data, width, height } = image;
  if (!tagOf(data).startsWith('Uint8')) refuse(data, op, 'image.data', 'a Uint8ClampedArray');
  const pixels = width * height;
  if (![1, 3, 4].includes(data.length / pixels)) {
    const lengths = `${4 * pixels} as RGBA, ${3 * pixels} as RGB and ${pixels} as grey`;
    throw new ShapeError(`${op}: image.data has ${data.length} bytes, but ${width} by ${height} has ${lengths}`);
  }
}

/** The image as [1, 3, height, width]. Call it in a scope. */
export function preprocess(image: ImageLike, { resized, size, margin, mode, full, mean, std }: Preprocessing): Tensor {
  const shortest = Math.min(image.height, image.width);
  const [rows, columns] = [image.height, image.width].map((side, axis) => {
    const whole = Array.isArray(resized) ? resized[axis] : Math.floor((resized * side) / shortest);
    return { resized: whole, start: margin(whole - size[axis]), length: size[axis] };
  });
  const levels = Tensor.from(resizeAndCrop(image, rows, columns, mode), { shape: [1, ...size, CHANNELS] });
  const perChannel = (values: number[]) => Tensor.from(values, { shape: [CHANNELS, 1, 1] });
  return levels.permute([0, 3, 1, 2]).contiguous().to('float32').div(full).sub(perChannel(mean)).div(perChannel(std));
}
