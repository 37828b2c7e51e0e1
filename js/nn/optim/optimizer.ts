import { ArgumentError, DeletedError, internals, Owner, scope, Tensor } from '../../index.js';
import {
  computeType,
  kind,
  listOf,
  nonNegative,
  numberKind,
  parameter,
  requireAlive,
  requireNoArguments,
  signature,
} from '../arguments.js';
import { checkState, overwrite, stateDict } from '../state.js';

/** @internal An optimizer's options, all filled in. */
export type Settings = Record<string, number | boolean | readonly number[]> & { lr: number };

/** @internal What sets one optimizer apart. */
export interface Algorithm<S extends Settings = Settings> {
  /** Parses the constructor's arguments. */
  parse(args: readonly unknown[]): [parameters: Tensor[], settings: S];
  /** PyTorch's names for the tensors that it keeps beside each parameter. */
  moments(settings: S): string[];
  /** `state` is the count of steps, and then the moments. */
  update(parameter: Tensor, state: Tensor[], settings: S): void;
}

/** @internal The first argument of every optimizer. */
export const trained = kind((value, op, name) => {
  const parameters = listOf(parameter, 'an array of tensors').parse(value, op, name);
  if (parameters.length === 0) throw new ArgumentError(`${op}: ${name} is empty`);
  if (new Set(parameters).size < parameters.length) throw new ArgumentError(`${op}: ${name} lists a tensor twice`);
  return parameters;
})('parameters');

const parseLoad = signature('loadStateDict', [stateDict('tensors')], []);

const STEP = 'step';
const stepCount = numberKind('a whole number from 0', (value) => Number.isInteger(value) && value >= 0);
const stateKey = (index: number, name: string) => `state.${index}.${name}`;
const settingKey = (name: string) => `param_groups.0.${name.replace(/[A-Z]/g, (upper) => `_${upper.toLowerCase()}`)}`;

/**
 * Updates parameters in place from their gradients, each in one pass. It is owned like a tensor and owns its state,
 * but only borrows the parameters.
 */
export abstract class Optimizer extends Owner {
  readonly #algorithm: Algorithm;
  readonly #parameters: Tensor[];
  #settings: Settings;
  /** All that it owns, by key in the state dict. */
  readonly #tensors = new Map<string, Tensor>();
  /** Each parameter's step count and moments. One that has always been frozen has none. */
  #states: (Tensor[] | undefined)[] = [];

  /** @internal */
  constructor(algorithm: Algorithm, args: readonly unknown[]) {
    const [parameters, settings] = algorithm.parse(args);
    super();
    this.#algorithm = algorithm;
    this.#parameters = parameters;
    this.#settings = settings;
    try {
      this.#provideStates();
    } catch (error) {
      this.delete();
      throw error;
    }
  }

  /** The learning rate. Set it between steps to follow a schedule. */
  get lr(): number {
    requireAlive('lr', this, 'the optimizer');
    return this.#settings.lr;
  }

  set lr(value: number) {
    requireAlive('lr', this, 'the optimizer');
    this.#settings.lr = nonNegative.parse(value, 'lr', 'the value');
  }

  /** Drops the gradient of every parameter, so that the next `backward` starts afresh. */
  zeroGrad(...surplus: []): void {
    this.#enter('zeroGrad', surplus);
    for (const parameter of this.#parameters) parameter.zeroGrad();
  }

  /** Updates each parameter that has a gradient. If it throws, it has updated none. */
  step(...surplus: []): void {
    this.#enter('step', surplus);
    for (const parameter of this.#parameters) internals.updates.checkStep(parameter);
    this.#provideStates();
    this.#states.forEach((state, index) => {
      if (state) this.#algorithm.update(this.#parameters[index], state, this.#settings);
    });
  }

  /**
   * Its options and state as borrowed tensors, under the paths that they have in PyTorch's nested state dict, such as
   * `param_groups.0.lr` and `state.0.exp_avg`.
   */
  stateDict(...surplus: []): Record<string, Tensor> {
    this.#enter('stateDict', surplus);
    const entries = Object.entries(this.#settings).map(([name, value]): [string, Tensor] => {
      const key = settingKey(name);
      const current = () => Tensor.from(value, typeof value === 'boolean' ? 'bool' : 'float64');
      return [key, scope(() => this.#provide(key, current).assign(current()))];
    });
    const names = this.#stateNames(this.#settings);
    this.#states.forEach((state, index) => {
      state?.forEach((values, place) => entries.push([stateKey(index, names[place]), values]));
    });
    return Object.fromEntries(entries);
  }

  /**
   * Copies the options and the state from what `stateDict` gave, so that training goes on exactly as it would have.
   * The caller still owns `tensors`. If they do not fit, it throws and changes nothing.
   */
  loadStateDict(tensors: Readonly<Record<string, Tensor>>, ...surplus: []): void {
    const op = 'loadStateDict';
    const [given] = parseLoad([tensors, ...surplus]);
    this.#enter(op, []);
    const options: Record<string, unknown> = {};
    const shapes = new Map<string, readonly number[]>();
    for (const [name, current] of Object.entries(this.#settings)) {
      const saved = given.get(settingKey(name));
      shapes.set(settingKey(name), Array.isArray(current) ? [current.length] : []);
      if (saved instanceof Tensor) options[name] = typeof current === 'boolean' ? saved.item() !== 0 : saved.toArray();
    }
    const [, settings] = this.#algorithm.parse([this.#parameters, options]);
    const names = this.#stateNames(settings);
    const isSaved = this.#parameters.map(({ shape }, index) => {
      if (!names.some((name) => given.has(stateKey(index, name)))) return false;
      for (const name of names) shapes.set(stateKey(index, name), name === STEP ? [] : shape);
      return true;
    });
    checkState(op, shapes, given, true);
    for (const [key, saved] of given) {
      if (key.endsWith(`.${STEP}`)) stepCount.parse(saved instanceof Tensor ? saved.item() : saved, op, key);
    }

    const states = isSaved.map((saved, index) =>
      saved || this.#states[index] ? this.#state(index, names) : undefined,
    );
    scope(() => {
      const zero = Tensor.scalar(0);
      overwrite(
        op,
        Array.from(this.#tensors, ([key, values]) => [values, given.get(key) ?? zero]),
      );
    });

    this.#states = states;
    this.#settings = settings;
  }

  protected release(): void {
    for (const values of this.#tensors.values()) values.delete();
  }

  /** Checks every parameter first, so that no call stops halfway for a deleted one. */
  #enter(op: string, surplus: readonly unknown[]): void {
    requireNoArguments(op, surplus);
    requireAlive(op, this, 'the optimizer');
    const deleted = this.#parameters.findIndex((parameter) => parameter.isDeleted());
    if (deleted >= 0) throw new DeletedError(`${op}: parameters[${deleted}] has been deleted`);
  }

  #stateNames(settings: Settings): string[] {
    return [STEP, ...this.#algorithm.moments(settings)];
  }

  #provide(key: string, make: () => Tensor): Tensor {
    if (!this.#tensors.has(key)) this.#tensors.set(key, make().keep());
    return this.#tensors.get(key)!;
  }

  #state(index: number, names: string[]): Tensor[] {
    const parameter = this.#parameters[index];
    return names.map((name) =>
      this.#provide(stateKey(index, name), () =>
        name === STEP ? Tensor.zeros([], 'float64') : Tensor.zeros(parameter.shape, computeType(parameter)),
      ),
    );
  }

  /** Allocates before any update, so that running out of memory leaves no step half done. */
  #provideStates(): void {
    this.#parameters.forEach((parameter, index) => {
      if (this.#states[index] || !parameter.requiresGrad) return;
      this.#states[index] = this.#state(index, this.#stateNames(this.#settings));
    });
  }
}
