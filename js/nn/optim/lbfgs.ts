import { ArgumentError, F, noGrad, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional } from '../../index.js';
import { isPlainObject } from '../../support/values.js';
import { computeType, guarded, kind, nonNegative, positiveInteger } from '../arguments.js';
import { Recipe } from './algorithm.js';
import type { Algorithm, Evaluate, Member } from './algorithm.js';
import type { Trained } from './groups.js';
import { plusScaled } from './formulas.js';
import { strongWolfe } from './line-search.js';
import { Optimizer } from './optimizer.js';
import { allOrNothing, tensorsOf } from './states.js';
import type { State } from './states.js';

/** The options of `LBFGS`, as in PyTorch. */
export type LBFGSOptions = {
  /** The length of a step, or with a line search of the first try. Default: 1. */
  lr?: number;
  /** The most iterations in a `step`. Default: 20. */
  maxIter?: number;
  /** The most calls of the closure in a `step`. Default: 1.25 · `maxIter`. */
  maxEval?: number | null;
  /** A `step` ends when no element of the gradient is larger. Default: 1e-7. */
  toleranceGrad?: number;
  /** A `step` ends when the loss or the parameters change by less. Default: 1e-9. */
  toleranceChange?: number;
  /** How many past iterations shape the direction. Each takes twice the parameters' memory. Default: 100. */
  historySize?: number;
  /** Default: none. */
  lineSearchFn?: 'strong_wolfe' | 'strongWolfe' | null;
};

type Settings = Required<LBFGSOptions>;

/** The first parameter's state, under PyTorch's names. Each tensor runs over all the parameters, and is never written. */
type Memory = {
  /** The last direction, the step along it, and the gradient before that. */
  d: Tensor;
  t: number;
  prev_flat_grad: Tensor;
  /** Past changes of the gradient and of the parameters, and one over their dot product. */
  old_dirs: Tensor[];
  old_stps: Tensor[];
  ro: number[];
  H_diag: number;
};

const dot = (a: Tensor, b: Tensor) => scope(() => a.matmul(b).item());
const largest = (x: Tensor) => (x.size === 0 ? 0 : scope(() => x.abs().amax().item()));

/** The parameters as one vector. */
class Problem {
  evaluations = 0;
  readonly #dtype;

  constructor(
    readonly parameters: readonly Tensor[],
    readonly evaluate: Evaluate,
  ) {
    this.#dtype = parameters.map(computeType).includes('float64') ? ('float64' as const) : ('float32' as const);
  }

  #joined(part: (parameter: Tensor) => Tensor): Tensor {
    return scope(() => F.cat(this.parameters.map((parameter) => part(parameter).to(this.#dtype).flatten())));
  }

  position(): Tensor {
    return this.#joined((parameter) => parameter);
  }

  moveTo(from: Tensor, direction: Tensor, step: number): void {
    scope(() => {
      const parts = plusScaled(from, direction, step).split(this.parameters.map(({ size }) => size));
      this.parameters.forEach((parameter, index) => parameter.assign(parts[index].reshape(parameter.shape)));
    });
  }

  measure() {
    const given = this.evaluate();
    if (given === undefined) throw new ArgumentError("step: LBFGS's closure must return the loss");
    this.evaluations++;
    const gradient = this.#joined((parameter) => parameter.grad() ?? Tensor.zerosLike(parameter));
    return { given, loss: typeof given === 'number' ? given : given.item(), gradient };
  }
}

/** Adds the last iteration to the history, and gives the next direction by the two-loop recursion. */
function nextDirection(memory: Memory, gradient: Tensor, historySize: number): Tensor {
  const { old_dirs: bends, old_stps: moves, ro } = memory;
  const [bend, move] = [gradient.sub(memory.prev_flat_grad), memory.d.mul(memory.t)];
  const curvature = dot(bend, move);
  if (curvature > 1e-10) {
    bends.push(bend);
    moves.push(move);
    ro.push(1 / curvature);
    for (const list of [bends, moves, ro]) list.splice(0, list.length - historySize);
    memory.H_diag = curvature / dot(bend, bend);
  }
  const direction = gradient.neg();
  const add = (other: Tensor, scale: number) => scope(() => direction.assign(plusScaled(direction, other, scale)));
  const shares: number[] = [];
  for (let past = ro.length - 1; past >= 0; past--) {
    shares[past] = dot(moves[past], direction) * ro[past];
    add(bends[past], -shares[past]);
  }
  direction.assign(direction.mul(memory.H_diag));
  shares.forEach((share, past) => add(moves[past], share - dot(bends[past], direction) * ro[past]));
  return direction;
}

function minimize(problem: Problem, state: State, settings: Settings): Tensor | number {
  const { lr, maxIter, toleranceGrad, toleranceChange, historySize, lineSearchFn } = settings;
  const maxEval = settings.maxEval ?? Math.floor(maxIter * 1.25);
  const memory = state as Memory;
  const first = problem.measure();
  let { loss, gradient } = first;

  /** Returns whether to go on. */
  const iterate = (isLast: boolean): boolean => {
    const isFirst = !state.d;
    if (isFirst) Object.assign(memory, { old_dirs: [], old_stps: [], ro: [], H_diag: 1 });
    const direction = isFirst ? gradient.neg() : nextDirection(memory, gradient, historySize);
    const t = isFirst ? lr * Math.min(1, 1 / gradient.abs().sum().item()) : lr;
    Object.assign(memory, { d: direction, t, prev_flat_grad: gradient });
    const start = { at: 0, loss, gradient, slope: dot(gradient, direction) };
    if (start.slope > -toleranceChange) return false;

    const [origin, reach] = [problem.position(), largest(direction)];
    const probe = (at: number) => {
      problem.moveTo(origin, direction, at);
      const { loss, gradient } = problem.measure();
      return { at, loss, gradient, slope: dot(gradient, direction) };
    };
    const found = lineSearchFn ? strongWolfe(probe, start, t, reach, maxEval - problem.evaluations) : undefined;
    memory.t = found?.at ?? t;
    problem.moveTo(origin, direction, memory.t);
    if (isLast) return false;
    ({ loss, gradient } = found ?? problem.measure());
    const hasStalled = Math.abs(reach * memory.t) <= toleranceChange || Math.abs(loss - start.loss) < toleranceChange;
    return problem.evaluations < maxEval && !hasStalled;
  };

  // What this call has made and the history has dropped is freed at once. What it found there stays until it succeeds.
  const inherited = new Set(tensorsOf([state]));
  for (let iteration = 1, goesOn = true; goesOn && !(largest(gradient) <= toleranceGrad); iteration++) {
    const before = [gradient, ...tensorsOf([state])];
    const after = scope(() => {
      goesOn = iterate(iteration === maxIter);
      return new Set([gradient, ...tensorsOf([state])]);
    });
    for (const values of before) if (!after.has(values) && !inherited.has(values)) values.delete();
  }
  return first.given;
}

function checkStates(op: string, members: readonly Member<Settings>[]): void {
  const size = members.reduce((sum, { parameter }) => sum + parameter.size, 0);
  const [{ state }, ...others] = members;
  if (others.some((other) => Object.keys(other.state).length > 0))
    throw new ArgumentError(`${op}: LBFGS keeps only state.0`);
  if (Object.keys(state).length === 0) return;
  const { d, t, prev_flat_grad: gradient, old_dirs: bends, old_stps: moves, ro, H_diag: scale } = state;
  const isWhole =
    Array.isArray(ro) &&
    [t, scale, ...ro].every((value) => typeof value === 'number') &&
    [bends, moves].every((list) => Array.isArray(list) && list.length === ro.length);
  if (!isWhole) throw new ArgumentError(`${op}: the state is not that of an LBFGS`);
  if (
    ![d, gradient, bends, moves]
      .flat()
      .every((values) => values instanceof Tensor && String(values.shape) === String(size))
  ) {
    throw new ShapeError(`${op}: the state's tensors must have shape [${size}], the size of all the parameters`);
  }
}

const lbfgs = (): Algorithm<Settings> => ({
  name: 'LBFGS',
  options: [
    nonNegative('lr', 1),
    positiveInteger('maxIter', 20),
    kind((value, op, name) => (value === null ? null : positiveInteger.parse(value, op, name)))('maxEval', null),
    nonNegative('toleranceGrad', 1e-7),
    nonNegative('toleranceChange', 1e-9),
    positiveInteger('historySize', 100),
    guarded("'strong_wolfe' or null", (value) => [null, 'strong_wolfe', 'strongWolfe'].includes(value as string))(
      'lineSearchFn',
      null,
    ),
  ],
  nullable: { maxEval: (saved) => saved, lineSearchFn: () => 'strong_wolfe' },
  searches: true,
  checkStates,
  step(members, evaluate) {
    const [{ state, settings }] = members;
    const parameters = members.map(({ parameter }) => parameter);
    return allOrNothing([state], parameters, () =>
      noGrad(() => minimize(new Problem(parameters, evaluate), state, settings)),
    );
  },
});

/** A quasi-Newton method, for a loss that is smooth and the same at each call. Its `step` needs a closure. */
export class LBFGS extends Optimizer<Settings> {
  constructor(parameters: Trained<LBFGSOptions>, ...options: Optional<number, LBFGSOptions>) {
    if (Array.isArray(parameters) && parameters.length > 1 && isPlainObject(parameters[0])) {
      throw new ArgumentError('LBFGS: the parameters must be in one group');
    }
    super(parameters, new Recipe(lbfgs(), [parameters, ...options]));
  }
}
