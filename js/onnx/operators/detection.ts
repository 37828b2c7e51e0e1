// What detectors do with boxes.
import { ArgumentError, F, scope, ShapeError, Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { asKernelFloat } from './dtypes.js';
import { type Attributes, choice, int, operator, type Operators, real } from './operator.js';

const { fround, max, min } = Math;

/** Its two ends along each axis, in order, and its area. */
type Box = [number, number, number, number, number];

function boxOf([a, b, c, d]: Float32Array, isCentred: boolean): Box {
  const ends = isCentred ? [a - c / 2, b - d / 2, a + c / 2, b + d / 2] : [min(a, c), min(b, d), max(a, c), max(b, d)];
  const [top, left, bottom, right] = ends.map(fround);
  return [top, left, bottom, right, fround(fround(bottom - top) * fround(right - left))];
}

/** Rounded as float32, so that an overlap that equals the threshold there does so here. */
function overlapOf(a: Box, b: Box): number {
  const height = fround(min(a[2], b[2]) - max(a[0], b[0]));
  const width = fround(min(a[3], b[3]) - max(a[1], b[1]));
  if (height <= 0 || width <= 0) return 0;
  const shared = fround(height * width);
  return fround(shared / fround(fround(a[4] + b[4]) - shared));
}

/** The places of the scores above `least`, the best first. */
function ranked(scores: Float32Array, least: number | undefined): number[] {
  const places: number[] = [];
  for (let at = 0; at < scores.length; at++) if (least === undefined || scores[at] > least) places.push(at);
  return places.sort((a, b) => scores[b] - scores[a]);
}

const nonMaxSuppression = operator({
  since: 10,
  inputs: ['tensor', 'tensor', 'number?', 'number?', 'number?'],
  attributes: { center_point_box: choice(0, 1) },
  run([boxes, scores, most = 0, mostOverlap = 0, leastScore], { center_point_box }) {
    const [batch, classes, count] = scores.shape;
    if (scores.ndim !== 3 || boxes.shape.join() !== [batch, count, 4].join()) {
      throw new ShapeError(`boxes of ${show(boxes.shape)} do not go with scores of ${show(scores.shape)}`);
    }
    const [corners, values] = [boxes, scores].map((x) => x.toTypedArray('float32'));
    const selected: number[] = [];
    for (let row = 0; row < batch * classes && most > 0 && count > 0; row++) {
      const item = Math.floor(row / classes);
      const kept: Box[] = [];
      for (const place of ranked(values.subarray(row * count, (row + 1) * count), leastScore)) {
        const start = 4 * (item * count + place);
        const box = boxOf(corners.subarray(start, start + 4), center_point_box === 1);
        if (kept.some((better) => overlapOf(better, box) > mostOverlap)) continue;
        selected.push(item, row % classes, place);
        if (kept.push(box) >= most) break;
      }
    }
    return Tensor.from(selected, { dtype: 'int64', shape: [selected.length / 3, 3] });
  },
});

/** The most points along one side of a region. */
const MOST_SAMPLES = 1 << 20;

/** For each of `bins`, the pixels that it reads along one axis: two for each point. */
interface Taps {
  bins: number;
  pixels: number[];
  weights: number[];
}

const ALIGN = {
  mode: choice('avg', 'max'),
  output_height: int(1),
  output_width: int(1),
  sampling_ratio: int(0),
  spatial_scale: real(1),
};
type Alignment = Attributes<typeof ALIGN> & { isHalfPixel: boolean };

function tapsOf(ends: number[], bins: number, size: number, how: Alignment): Taps {
  const [start, end] = ends.map((each) => fround(fround(each * how.spatial_scale) - (how.isHalfPixel ? 0.5 : 0)));
  const binSize = fround(max(fround(end - start), how.isHalfPixel ? -Infinity : 1) / bins);
  const points = how.sampling_ratio > 0 ? how.sampling_ratio : Math.ceil(binSize);
  if (!Number.isFinite(binSize) || points * bins > MOST_SAMPLES) {
    throw new ArgumentError(`a region from ${ends[0]} to ${ends[1]} needs more than ${MOST_SAMPLES} samples`);
  }
  const taps: Taps = { bins, pixels: [], weights: [] };
  const perBin = max(points, 1);
  for (let point = 0; point < bins * perBin; point++) {
    const at = start + ((point + 0.5) * binSize) / perBin;
    const inside = min(max(at, 0), size - 1);
    const low = Math.floor(inside);
    const share = points < 1 || at < -1 || at > size ? 0 : how.mode === 'avg' ? 1 / points : 1;
    taps.pixels.push(low, min(low + 1, size - 1));
    taps.weights.push(share * (low + 1 - inside), share * (inside - low));
  }
  return taps;
}

/** Pools the first axis of `x`, and makes it the second. No weight is negative, so a maximum too can go axis by axis. */
function pooled(x: Tensor, { bins, pixels, weights }: Taps, mode: Alignment['mode']): Tensor {
  const read = F.indexSelect(x, 0, Tensor.from(pixels, { dtype: 'int32' }));
  const weighted = read.mul(Tensor.from(weights, { dtype: x.dtype, shape: [weights.length, 1, 1] }));
  const binned = weighted.reshape([bins, weights.length / bins, ...x.shape.slice(1)]);
  return (mode === 'avg' ? F.sum : F.amax)(binned, { dims: [1] }).transpose(0, 1);
}

function alignRegions(x: Tensor, regions: Tensor, items: readonly number[], how: Alignment): Tensor {
  if (x.ndim !== 4 || regions.shape.join() !== [items.length, 4].join()) {
    throw new ShapeError(`${show(x.shape)}, regions of ${show(regions.shape)} and ${items.length} indices do not fit`);
  }
  const [batch, channels, height, width] = x.shape;
  const y = Tensor.zeros([items.length, channels, how.output_height, how.output_width], { dtype: x.dtype });
  if (y.size === 0) return y;
  // With the channels last, every step runs along whole rows of them.
  const images = asKernelFloat(x.permute([0, 2, 3, 1])).contiguous();
  const corners = regions.toTypedArray('float64');
  items.forEach((item, place) => {
    if (item < 0 || item >= batch) throw new ShapeError(`index ${item} is out of range for a batch of ${batch}`);
    const [left, top, right, bottom] = corners.subarray(4 * place, 4 * place + 4);
    const down = tapsOf([top, bottom], how.output_height, height, how);
    const across = tapsOf([left, right], how.output_width, width, how);
    const [first, last] = [min, max].map((pick) => across.pixels.reduce((a, b) => pick(a, b)));
    across.pixels = across.pixels.map((pixel) => pixel - first);
    scope(() => {
      const strip = images.index(item).narrow(1, first, last - first + 1);
      y.set([place], pooled(pooled(strip, down, how.mode), across, how.mode).permute([2, 0, 1]));
    });
  });
  return y;
}

export const DETECTION: Operators = {
  NonMaxSuppression: nonMaxSuppression,
  RoiAlign: [
    operator({
      since: 10,
      inputs: ['tensor', 'tensor', 'numbers'],
      attributes: ALIGN,
      run: ([x, regions, items], how) => alignRegions(x, regions, items, { ...how, isHalfPixel: false }),
    }),
    operator({
      since: 16,
      inputs: ['tensor', 'tensor', 'numbers'],
      attributes: { ...ALIGN, coordinate_transformation_mode: choice('half_pixel', 'output_half_pixel') },
      run: ([x, regions, items], how) =>
        alignRegions(x, regions, items, { ...how, isHalfPixel: how.coordinate_transformation_mode === 'half_pixel' }),
    }),
  ],
};
