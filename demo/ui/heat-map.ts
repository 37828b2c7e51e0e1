// Values are drawn as see-through colour, so that one drawing suits both the light and the dark page.
const POSITIVE = [15, 157, 143];
const NEGATIVE = [226, 96, 63];
const NOT_A_NUMBER = [168, 85, 247, 255];

export function largestMagnitude(values: Iterable<number>): number {
  let largest = 0;
  for (const value of values) if (Number.isFinite(value)) largest = Math.max(largest, Math.abs(value));
  return largest;
}

/** Red, green, blue and alpha, from 0 to 255. */
export function colourOf(value: number, limit: number): number[] {
  if (Number.isNaN(value)) return NOT_A_NUMBER;
  return [...(value < 0 ? NEGATIVE : POSITIVE), 255 * Math.min(1, Math.abs(value) / (limit || 1))];
}

/** Gives the canvas one pixel for each value. */
export function drawHeatMap(canvas: HTMLCanvasElement, values: Float32Array | Float64Array, columns: number): void {
  const limit = largestMagnitude(values);
  const image = new ImageData(columns, values.length / columns);
  values.forEach((value, at) => image.data.set(colourOf(value, limit), 4 * at));
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext('2d')?.putImageData(image, 0, 0);
}
