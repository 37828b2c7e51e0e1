// Generates digits in the many ways that people write them. The data set's writers had few: nearly all their 4s are
// one slanted hook with a short stem, and their 1s a fat bar.
import { type Random, scope, Tensor } from 'fourlane';
import { IMAGE_SIDE, type Point, type Stroke, toPixels } from './strokes.js';

/**
 * Model-made outlines of each digit. A point is two figures, across and down, and a curve runs through the points of a
 * stroke, with a corner at each `!`. A slash lifts the pen.
 */
const STYLES = [
  [
    '40 22 15 28 49 68 74 61 40',
    '50 21 15 28 49 68 75 62 40 31',
    '31 14 27 49 77 73 51 30',
    '40 11 15 18 49 78 75 71 40',
    '61 40 12 16 39 67 73 61 42',
    '30 14 18 49 77 73 50',
  ],
  [
    '40 49',
    '40 44 49',
    '50 44 49',
    '22 50! 59',
    '14 50! 59',
    '31 50! 59',
    '05 32 50! 59',
    '22 40! 49 / 19 79',
    '31 40! 49 / 29 69',
    '13 40! 49 / 19 79',
    '40 49 / 19 79',
    '40 49 / 29 69',
    '22 40! 49! 29! 69',
    '20 40! 49 / 19 79',
  ],
  [
    '12 20 50 63 46 19! 79',
    '11 40 62 45 19! 79',
    '22 31 50 72 55 28 19! 48 89',
    '12 40 62 56 39 18 26 47 79',
    '11 30 52 55 38 08 16 47 88',
    '10 60! 62 19! 79',
    '13 11 40 61 64 26 19! 79',
    '21 40 51 44 18 29 88',
    '10 40 61 53 17 19 79',
    '21 50 73 57 29 08 16 46 99',
    '30 60 73 57 29 07 25 56 98',
    '22 40 62 65 38 19 07 25 57 79',
    '11 40 53 47 29 08 26 57 97',
    '12 30 51 44 29! 58 97',
    '10 40 53 37 19! 57 98',
  ],
  [
    '11 40 62 34! 65 77 49 18',
    '10 50 61 53 24! 55 67 59 19',
    '10 70! 34! 65 77 49 18',
    '12 30 61 53 34! 64 77 59 29 07',
    '21 40 51 33! 64 76 58 19',
    '11 40 62 54 35! 56 68 49 28',
    '10 40 52 24! 54 66 48 09',
  ],
  [
    '10 15! 75 / 60 69',
    '10 14! 64 / 60 69',
    '20 15! 85 / 60 69',
    '30 06! 86 / 61 69',
    '10 13 25 54 60! 69',
    '10 14! 64! 60! 69',
    '59 50! 06! 86',
    '50 15! 75 / 50 59',
    '60 16! 86 / 60 69',
    '40 16! 86 / 54 59',
    '30 14 26 76 / 53 59',
    '10 05! 85 / 50 59',
    '20 14 35 74 / 70 59',
    '10 16! 76 / 60 69',
  ],
  [
    '70 20! 14! 43 75 68 39 18',
    '20 14! 54 76 58 18 / 20 70',
    '60 10! 14! 54 66 58 19',
    '70 30 12 34 66 58 18',
    '20 23! 54 67 49 17 / 21 80',
    '70 20! 25! 44 65 68 39 08',
    '80 30! 23 45 57 39 08',
    '70 10! 14! 64! 69! 19',
    '90 40! 33 55 58 29 07',
    '80 41 22 24 55 57 29 17',
    '20 14! 43 65 68 39 17 / 20 90',
  ],
  [
    '60 31 15 28 49 77 65 45 17',
    '50 23 17 39 68 65 35 16',
    '71 50 22 16 39 67 55 26',
    '40 14 18 49 77 65 46 39',
    '30 13 17 39 68 66 46 27',
    '60 33 17 29 58 56 26',
    '60 21 14 18 49 78 75 44 15',
  ],
  [
    '10 70! 39',
    '10 70! 44 39',
    '10 70! 59',
    '12 10! 70! 39',
    '10 70! 39 / 25 85',
    '10 70! 49 / 34 84',
    '12 10! 70! 49 / 25 75',
    '11 30 51 70! 54 49 / 25 75',
    '11 40 60! 64 59',
    '00 60! 29 / 15 75',
    '13 20! 70! 65 59',
  ],
  [
    '61 40 21 23 55 67 49 27 35 53 61',
    '40 22 44 62 40 / 44 17 49 77 44',
    '70 30 12 45 67 49 18 35 71',
    '40 11 23 44 63 71 40 / 44 15 18 49 78 75 44',
    '50 21 33 56 58 29 17 44 62 50',
    '40 21 33 53 61 40 / 43 15 18 49 78 75 43',
    '50 20 12 45 58 39 27 44 81',
    '60 30 22 44 67 59 28 26 53 70',
    '71 40 11 23 55 58 39 37 54 82',
  ],
  [
    '61 40 12 24 54 61! 69',
    '61 30 12 34 62! 66 58 39 18',
    '71 40 12 24 53 71! 39',
    '60 21 13 35 63 60! 65 59',
    '62 50 20 12 24 64 62! 67 49 19',
    '61 40 21 23 43 61! 69',
    '72 50 21 13 35 64 72! 66 39',
    '60 20 02 24 64! 60! 69',
    '71 40 13 15 35 62! 65 79',
    '60 30 12 14 44 61! 57 59',
    '50 21 12 24 53 61 50! 64 58 29',
  ],
];

/** Standard deviations. A point's is in steps of the outlines' grid. */
const SPREAD = { point: 0.33, turn: 0.1, width: 0.28, warp: 0.22, boldness: 0.1 };
/** More than any one digit takes. */
const DRAWS_PER_DIGIT = 40;
const CURVE_STEPS = [0.25, 0.5, 0.75, 1];

/** A Catmull-Rom spline. A point that stands twice makes a corner. */
function curveThrough(points: Point[]): Stroke {
  const pieces = points.slice(1).flatMap((to, at) => {
    const from = points[at];
    if (from === to) return [];
    const [before, after] = [points[at - 1] ?? from, points[at + 2] ?? to];
    const along = (axis: keyof Point, t: number) => {
      const [a, b, c, d] = [before[axis], from[axis], to[axis], after[axis]];
      return b + (t / 2) * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
    };
    return CURVE_STEPS.map((t) => ({ x: along('x', t), y: along('y', t) }));
  });
  return [points[0], ...pieces];
}

/** The outline as an unsteady hand might write it. `normal` draws from the standard normal distribution. */
function write(outline: string, normal: () => number): Stroke[] {
  const [turn, width] = [SPREAD.turn * normal(), Math.exp(SPREAD.width * normal())];
  const [sideways, upwards, taper] = [normal(), normal(), normal()].map((draw) => SPREAD.warp * draw);
  // A straight stem stays nearly straight, where a loop may wander.
  const unsteadiness = SPREAD.point * Math.min(1.5, Math.abs(normal()) + 0.4);
  function pointOf(figures: string): Point {
    const [u, v] = [0, 1].map((axis) => (Number(figures[axis]) - 4.5 + unsteadiness * normal()) / 4.5);
    const [x, y] = [width * (u + sideways * (1 - u * u)) * (1 + taper * v), v + upwards * (1 - v * v)];
    return { x: 100 * (x - turn * y), y: 100 * (y + turn * x) };
  }
  const pointsOf = (stroke: string) =>
    stroke.split(' ').flatMap((figures) => new Array<Point>(figures.endsWith('!') ? 2 : 1).fill(pointOf(figures)));
  return outline.split(' / ').map((stroke) => curveThrough(pointsOf(stroke)));
}

/** As many of each digit, and of each of its styles, as `count` allows. */
export function generateDigits(count: number, random: Random) {
  const draws = scope(() => Tensor.randn([count * DRAWS_PER_DIGIT], { random }).toTypedArray('float32'));
  let drawn = 0;
  const normal = () => draws[drawn++];
  const labels = Int32Array.from({ length: count }, (_, at) => at % STYLES.length);
  const pixels = new Float32Array(count * IMAGE_SIDE ** 2);
  labels.forEach((digit, at) => {
    const outline = STYLES[digit][Math.floor(at / STYLES.length) % STYLES[digit].length];
    pixels.set(toPixels(write(outline, normal), 1 + SPREAD.boldness * normal()), at * IMAGE_SIDE ** 2);
  });
  return { pixels, labels };
}
