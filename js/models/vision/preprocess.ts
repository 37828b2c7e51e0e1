import { type ImageLike, ShapeError, Tensor } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { isCount, tagOf } from '../../support/values.js';
import { CHANNELS, type Filter, resizeAndCrop, RGBA } from './resize.js';

/** How a model wants its images. */
export interface Preprocessing {
  /** The side of the square that the model sees. */
  size: number;
  /** What the shorter side is scaled to before the centre is cut out. Without it the image is squashed to `size`. */
  shorterSide?: number;
  /** Where the cut starts, given how many pixels are too many. */
  margin(surplus: number): number;
  mode: Filter;
  mean: number[];
  std: number[];
}

export function checkImage(op: string, image: ImageLike): void {
  const hasPixels = [image?.width, image?.height].every((side) => isCount(side) && side > 0);
  if (!hasPixels) refuse(image, op, 'image', '{ data, width, height } with at least one pixel');
  const { data, width, height } = image;
  if (!tagOf(data).startsWith('Uint8')) refuse(data, op, 'image.data', 'a Uint8ClampedArray');
  const bytes = width * height * RGBA;
  if (data.length !== bytes)
    throw new ShapeError(`${op}: image.data has ${data.length} bytes, but ${width} by ${height} has ${bytes}`);
}

/** The image as [1, 3, size, size]. Call it in a scope. */
export function preprocess(image: ImageLike, { size, shorterSide, margin, mode, mean, std }: Preprocessing): Tensor {
  const shortest = Math.min(image.height, image.width);
  const [rows, columns] = [image.height, image.width].map((side) => {
    const resized = shorterSide ? Math.floor((shorterSide * side) / shortest) : size;
    return { resized, start: margin(resized - size), length: size };
  });
  const levels = Tensor.from(resizeAndCrop(image, rows, columns, mode), { shape: [1, size, size, CHANNELS] });
  const perChannel = (values: number[]) => Tensor.from(values, { shape: [CHANNELS, 1, 1] });
  return levels.permute([0, 3, 1, 2]).contiguous().to('float32').div(255).sub(perChannel(mean)).div(perChannel(std));
}
