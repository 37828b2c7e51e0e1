// From strokes to an image like the data set's, wherever, however large and however slanted they were drawn.

export type Point = { x: number; y: number };
export type Stroke = Point[];

export const IMAGE_SIDE = 8;
/** The data set's digits were scaled to fill the height of a 32 × 32 bitmap, and have about this width and pen. */
const BITMAP = { side: 32, digitWidth: 22, pen: 4.5 };
/** Width over height, from which on a digit gets the full width. */
const USUAL_ASPECT = 0.6;
const MOST_SLANT = 0.7;

/** A lone point is a segment of no length. */
const segmentsOf = (strokes: Stroke[]) =>
  strokes.flatMap((stroke) => stroke.map((to, at) => [stroke[Math.max(0, at - 1)], to]));

/** How far the ink moves across for each step down, by least squares. */
function slantOf(strokes: Stroke[]): number {
  let [ink, sumX, sumY, sumXY, sumYY] = [0, 0, 0, 0, 0];
  for (const [from, to] of segmentsOf(strokes)) {
    const [x, y, across, down] = [(from.x + to.x) / 2, (from.y + to.y) / 2, to.x - from.x, to.y - from.y];
    const length = Math.hypot(across, down);
    ink += length;
    sumX += length * x;
    sumY += length * y;
    sumXY += length * (x * y + (across * down) / 12);
    sumYY += length * (y * y + (down * down) / 12);
  }
  const slant = (ink * sumXY - sumX * sumY) / (ink * sumYY - sumY * sumY);
  return Math.max(-MOST_SLANT, Math.min(MOST_SLANT, slant || 0));
}

function spanOf(points: Point[], axis: keyof Point) {
  const least = points.reduce((low, point) => Math.min(low, point[axis]), Infinity);
  const greatest = points.reduce((high, point) => Math.max(high, point[axis]), -Infinity);
  return { middle: (least + greatest) / 2, extent: Math.max(1, greatest - least) };
}

/** Sets the strokes upright in the bitmap. Narrow ones are widened, or the pen would fill their loops. */
function placed(strokes: Stroke[], pen: number): Stroke[] {
  const { side, digitWidth } = BITMAP;
  const slant = slantOf(strokes);
  const upright = strokes.map((stroke) => stroke.map(({ x, y }) => ({ x: x - slant * y, y })));
  const [across, down] = [spanOf(upright.flat(), 'x'), spanOf(upright.flat(), 'y')];
  const width = (digitWidth - pen) * Math.sqrt(Math.min(1, across.extent / down.extent / USUAL_ASPECT));
  const [scaleX, scaleY] = [width / across.extent, (side - pen) / Math.max(down.extent, across.extent / 2)];
  const place = ({ x, y }: Point) => ({
    x: side / 2 + (x - across.middle) * scaleX,
    y: side / 2 + (y - down.middle) * scaleY,
  });
  return upright.map((stroke) => stroke.map(place));
}

function drawSegment(bitmap: Float32Array, from: Point, to: Point, pen: number): void {
  const { side } = BITMAP;
  const reach = pen / 2 + 0.5;
  const first = (axis: keyof Point) => Math.max(0, Math.floor(Math.min(from[axis], to[axis]) - reach));
  const end = (axis: keyof Point) => Math.min(side, Math.max(from[axis], to[axis]) + reach);
  const [left, right, bottom, across, down] = [first('x'), end('x'), end('y'), to.x - from.x, to.y - from.y];
  const lengthSquared = across * across + down * down || 1;
  for (let row = first('y'); row < bottom; row++) {
    for (let column = left; column < right; column++) {
      const x = column + 0.5 - from.x;
      const y = row + 0.5 - from.y;
      const along = Math.max(0, Math.min(1, (x * across + y * down) / lengthSquared));
      const ink = Math.min(1, reach - Math.sqrt((x - along * across) ** 2 + (y - along * down) ** 2));
      if (ink > bitmap[row * side + column]) bitmap[row * side + column] = ink;
    }
  }
}

/** 64 values, from 0 (paper) to 1 (ink). `boldness` scales the pen. */
export function toPixels(strokes: Stroke[], boldness = 1): Float32Array {
  const { side } = BITMAP;
  const pen = BITMAP.pen * boldness;
  const bitmap = new Float32Array(side * side);
  for (const [from, to] of segmentsOf(placed(strokes, pen))) drawSegment(bitmap, from, to, pen);
  const cell = side / IMAGE_SIDE;
  const pixels = new Float32Array(IMAGE_SIDE ** 2);
  bitmap.forEach((ink, at) => {
    pixels[Math.floor(at / side / cell) * IMAGE_SIDE + Math.floor((at % side) / cell)] += ink / cell ** 2;
  });
  return pixels;
}
