// A search along a line for a step that meets the strong Wolfe conditions: first a bracket, then a zoom into it.
// The constants and safeguards are those of PyTorch's LBFGS, so that the two take the same steps.

/** @internal The loss and its slope along the line, a step of `at` from the start. */
export interface Point {
  at: number;
  loss: number;
  slope: number;
}

const SUFFICIENT_DECREASE = 1e-4;
const CURVATURE = 0.9;
const NARROWEST = 1e-9;

/** The least of the cubic through two points, kept within `low` and `high`. */
function cubicMinimum(a: Point, b: Point, low = Math.min(a.at, b.at), high = Math.max(a.at, b.at)): number {
  const [left, right] = a.at <= b.at ? [a, b] : [b, a];
  const bend = a.slope + b.slope - (3 * (a.loss - b.loss)) / (a.at - b.at);
  const root = Math.sqrt(bend ** 2 - a.slope * b.slope);
  const at = right.at - (right.at - left.at) * ((right.slope + root - bend) / (right.slope - left.slope + 2 * root));
  return Number.isNaN(at) ? (low + high) / 2 : Math.min(Math.max(at, low), high);
}

/**
 * @internal Tries `first`, and then at most `most` other steps. `reach` is the largest change of a parameter in a step
 * of 1.
 */
export function strongWolfe<P extends Point>(
  probe: (at: number) => P,
  start: P,
  first: number,
  reach: number,
  most: number,
): P {
  const isTooHigh = ({ at, loss }: Point) => !(loss <= start.loss + SUFFICIENT_DECREASE * at * start.slope);
  const isFlat = ({ slope }: Point) => Math.abs(slope) <= -CURVATURE * start.slope;
  let [previous, point] = [start, probe(first)];
  let tries = 0;
  for (; tries < most; tries++) {
    if (isTooHigh(point) || (tries > 1 && point.loss >= previous.loss)) break;
    if (isFlat(point)) return point;
    if (point.slope >= 0) break;
    const further = cubicMinimum(previous, point, point.at + 0.01 * (point.at - previous.at), 10 * point.at);
    [previous, point] = [point, probe(further)];
  }

  const other = tries === most ? start : previous;
  let [best, worst] = point.loss < other.loss ? [point, other] : [other, point];
  for (let wasNearEnd = false; tries < most; tries++) {
    const [low, high] = [Math.min(best.at, worst.at), Math.max(best.at, worst.at)];
    if ((high - low) * reach < NARROWEST) break;
    let at = cubicMinimum(best, worst);
    // A try near an end narrows the bracket little, so a second one in a row is moved inwards.
    const margin = 0.1 * (high - low);
    const isNearEnd = Math.min(high - at, at - low) < margin;
    const isMoved: boolean = isNearEnd && (wasNearEnd || at >= high || at <= low);
    if (isMoved) at = high - at < at - low ? high - margin : low + margin;
    wasNearEnd = isNearEnd && !isMoved;

    point = probe(at);
    if (isTooHigh(point) || point.loss >= best.loss) {
      [best, worst] = point.loss < best.loss ? [point, best] : [best, point];
      continue;
    }
    if (isFlat(point)) return point;
    if (point.slope * (worst.at - best.at) >= 0) worst = best;
    best = point;
  }
  return best;
}
