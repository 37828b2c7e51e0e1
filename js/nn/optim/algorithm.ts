// What sets one optimizer apart from the others.
import { ArgumentError, noGrad, scope, Tensor } from '../../index.js';
import { isPlainObject } from '../../support/values.js';
import { kind, nonNegative, refuse, signature } from '../arguments.js';
import type { OptionTable, Settings } from './groups.js';
import { allOrNothing, mapState, tensorsOf } from './states.js';
import type { State } from './states.js';

/** @internal A parameter, with what its optimizer has for it. */
export interface Member<S = Settings> {
  parameter: Tensor;
  state: State;
  settings: S;
}

/** @internal Computes the loss and its gradients. */
export type Evaluate = () => Tensor | number | undefined;

/** @internal */
export interface Algorithm<S = Settings> extends OptionTable {
  check?(settings: S): void;
  /**
   * PyTorch's names for the tensors that it keeps in each parameter's shape, beside a count of steps, and whether
   * `settings` need each. Without this, it fills the states as it likes.
   */
  moments?(settings: S): Record<string, boolean>;
  /** Whether the count of steps starts again when a written option calls for a new moment. */
  restarts?: boolean;
  /** Options that may be null, and so are saved as a number: 0 for null. Each gives the option for another number. */
  nullable?: Partial<Record<string, (saved: number) => unknown>>;
  /** Throws if states that were loaded do not fit. */
  checkStates?(op: string, members: readonly Member<S>[]): void;
  /** Whether `step` is given the closure, to call as often as it needs. Otherwise that has been called once. */
  searches?: boolean;
  /** All or nothing. */
  step(members: readonly Member<S>[], evaluate: Evaluate): Tensor | number | undefined | void;
}

/** @internal How a built-in optimizer passes its algorithm to the constructor that users' optimizers call too. */
export class Recipe {
  readonly algorithm: Algorithm;
  readonly defaults: Settings;

  constructor(algorithm: Algorithm<never>, args: readonly unknown[]) {
    const { name, options } = algorithm;
    const [, ...values] = signature(name, [kind((value) => value)('parameters')], options)(args);
    this.algorithm = algorithm as Algorithm;
    this.defaults = Object.fromEntries(options.map((option, index) => [option.name, values[index]]));
  }
}

/** @internal The count of steps and the moments that the settings need, for each member that has them. */
export function withMoments<S>(algorithm: Algorithm<S>, members: readonly Member<S>[]): [Member<S>, Tensor[]][] {
  return members
    .filter(({ state }) => state.step)
    .map((member) => [member, namesOf(algorithm, member.settings).map((name) => member.state[name] as Tensor)]);
}

/** @internal */
export function namesOf<S>(algorithm: Algorithm<S>, settings: S): string[] {
  return [
    'step',
    ...Object.entries(algorithm.moments!(settings)).flatMap(([name, isNeeded]) => (isNeeded ? name : [])),
  ];
}

type Update = (parameter: Tensor, gradient: Tensor, state: State, options: Settings) => unknown;

/** An option of a user's optimizer keeps the type of its default, so that a state dict can hold it. */
const optionLike = (usual: unknown) =>
  kind((value, op, name) => {
    if (name === 'lr' && typeof usual === 'number') return nonNegative.parse(value, op, name);
    if (Array.isArray(usual))
      return Array.isArray(value) ? [...(value as unknown[])] : refuse(value, op, name, 'an array');
    return usual == null || typeof value === typeof usual ? value : refuse(value, op, name, `a ${typeof usual}`);
  });

/** @internal The recipe of a subclass that defines `update`. */
export function customRecipe(name: string, defaults: unknown = {}, updateOf: () => Update | undefined): Recipe {
  if (!isPlainObject(defaults)) return refuse(defaults, name, 'defaults', 'an object of options');
  if ('params' in defaults) throw new ArgumentError(`${name}: 'params' cannot be an option`);
  const step = (members: readonly Member[]) => {
    const update = updateOf();
    if (!update) throw new ArgumentError(`step: ${name} must define update(parameter, gradient, state, options)`);
    const due = members.flatMap((member) => {
      const gradient = member.parameter.grad();
      return gradient ? [{ ...member, gradient }] : [];
    });
    const states = members.map(({ state }) => state);
    const written = [...due.map(({ parameter }) => parameter), ...tensorsOf(due.map(({ state }) => state))];
    allOrNothing(states, written, () => {
      for (const { parameter, gradient, state, settings } of due) {
        // What the scope returns outlives it.
        scope(() => {
          const result = noGrad(() => update(parameter, gradient, state, settings));
          // The next backward may add to the gradient in place.
          Object.assign(
            state,
            mapState(state, (value) => (value === gradient ? gradient.clone() : value)),
          );
          const kept = tensorsOf([state]);
          if (kept.includes(parameter))
            throw new ArgumentError('step: update put the parameter in state; keep a clone()');
          if (result instanceof Tensor && ![parameter, gradient, ...kept].includes(result)) {
            throw new ArgumentError('step: update returned a new tensor; write it with parameter.assign()');
          }
          return kept;
        });
      }
    });
  };
  const options = Object.entries(defaults).map(([key, usual]) => optionLike(usual)(key, usual));
  return new Recipe({ name, options, step }, [[]]);
}
