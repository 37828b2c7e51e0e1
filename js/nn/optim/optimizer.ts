import { ArgumentError, DeletedError, internals, Owner, scope, Tensor } from '../../index.js';
import {
  callback,
  computeType,
  nonNegative,
  numberKind,
  refuse,
  requireAlive,
  requireNoArguments,
  show,
  signature,
  snakeCase,
} from '../arguments.js';
import { checkState, overwrite, stateDict } from '../state.js';
import { customRecipe, namesOf, Recipe } from './algorithm.js';
import type { Algorithm, Evaluate, Member } from './algorithm.js';
import { parseGroups, settingsFrom, viewOf } from './groups.js';
import type { Group, ParamGroup, Settings, Trained } from './groups.js';
import { isSavable, NumberTensors, shapeOf } from './saved.js';
import type { Savable } from './saved.js';
import { emptyState, entriesOf, statesFrom, tensorsOf } from './states.js';
import type { State, StateValue } from './states.js';

const settingKey = (group: number, name: string) => `param_groups.${group}.${snakeCase(name)}`;

/** Calls a closure in a scope, with recording on. The loss comes out as a handle of its own. */
const evaluator =
  (closure: () => unknown): Evaluate =>
  () =>
    scope(() => {
      const loss = scope(() => internals.autograd.withRecording('step', true, closure));
      if (loss instanceof Tensor) return loss.detach();
      return typeof loss === 'number' ? loss : undefined;
    });

const ownField = (owner: object, name: string, value: unknown) =>
  Object.defineProperty(owner, name, { value, writable: true, enumerable: true, configurable: true });

/**
 * Updates parameters in place from their gradients. It is owned like a tensor and owns its state, but only borrows the
 * parameters. For an optimizer of your own, extend it and define `update`.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a subclass that names no type may have any options
export abstract class Optimizer<Options extends object = Record<string, any>> extends Owner {
  /** Each group's parameters and options. Write an option here to change it from the next step on. */
  declare readonly paramGroups: readonly ParamGroup<Options>[];

  readonly #algorithm: Algorithm;
  readonly #groups: Group[];
  readonly #views: readonly object[];
  readonly #members: Member[];
  /** Its own, and then its schedulers'. */
  readonly #numbers = [new NumberTensors()];

  /** `defaults` names every option, and gives the value for groups that leave it out. */
  constructor(parameters: Trained<Options>, defaults?: Options);
  /** @internal */
  constructor(parameters: unknown, recipe: Recipe);
  constructor(parameters: unknown, given?: unknown) {
    const recipe =
      given instanceof Recipe ? given : customRecipe(new.target.name, given, () => this.update?.bind(this) as never);
    const groups = parseGroups(recipe.algorithm, parameters, recipe.defaults);
    super();
    this.#algorithm = recipe.algorithm;
    this.#groups = groups;
    this.#views = Object.freeze(groups.map((group) => viewOf(recipe.algorithm, group)));
    this.#members = groups.flatMap(({ params, settings }) =>
      params.map((parameter) => ({ parameter, state: emptyState(), settings })),
    );
    // Only a subclass may have a field of its own by an option's name.
    const isBuiltIn = recipe === given && Object.getPrototypeOf(new.target) === Optimizer;
    for (const { name } of recipe.algorithm.options) this.#warnOnWriteOf(name, isBuiltIn);
    if (!Reflect.has(this, 'paramGroups')) ownField(this, 'paramGroups', this.#views);
    try {
      this.#provideMoments();
    } catch (error) {
      this.delete();
      throw error;
    }
  }

  /** @internal What `paramGroups` was at first; a subclass may have given that name to a field. */
  static groupsOf(op: string, optimizer: Optimizer<object>): readonly Settings[] {
    requireAlive(op, optimizer, 'the optimizer');
    return optimizer.#views as Settings[];
  }

  /** @internal Tensors for a scheduler's state dict, which go with the optimizer at the latest. */
  static lendNumbers(optimizer: Optimizer<object>): NumberTensors {
    return optimizer.#numbers[optimizer.#numbers.push(new NumberTensors()) - 1];
  }

  /** The first group's learning rate. Setting it sets every group's. */
  get lr(): number {
    return Optimizer.groupsOf('lr', this)[0].lr as number;
  }

  set lr(value: number) {
    for (const group of Optimizer.groupsOf('lr', this)) group.lr = nonNegative.parse(value, 'lr', 'the value');
  }

  /**
   * What a subclass defines: it writes a parameter that has a gradient in place, with `assign`. It runs inside `noGrad`
   * and a scope. `state` is the parameter's own and starts empty; what is put there is kept, saved and freed.
   */
  update?(parameter: Tensor, gradient: Tensor, state: Record<string, StateValue>, options: Options): unknown;

  /** Drops the gradient of every parameter, so that the next `backward` starts afresh. */
  zeroGrad(...surplus: []): void {
    this.#enter('zeroGrad', surplus);
    for (const { parameter } of this.#members) parameter.zeroGrad();
  }

  /** Updates each parameter that has a gradient. If it throws, it has updated none. */
  step(): void;
  /**
   * First calls `closure` in a scope, to compute the loss and its gradients; LBFGS calls it several times. It returns
   * the first loss, which the caller owns.
   */
  step<Loss extends Tensor | number | void>(closure: () => Loss): Loss;
  step(...args: unknown[]): unknown {
    const [closure] = signature('step', [], [callback('closure')])(args);
    const algorithm = this.#algorithm;
    this.#enter('step');
    if (algorithm.searches && !closure) throw new ArgumentError(`step: ${algorithm.name} needs a closure`);
    const evaluate = closure ? evaluator(closure) : () => undefined;
    return scope(() => {
      const loss = algorithm.searches ? undefined : evaluate();
      this.#enter('step');
      for (const { settings } of this.#groups) settingsFrom('step', algorithm, settings);
      for (const { parameter } of this.#members) internals.updates.checkStep(parameter);
      this.#provideMoments();
      return algorithm.step(this.#members, evaluate) ?? loss;
    });
  }

  /**
   * Its options and state as borrowed tensors, under the paths that they have in PyTorch's nested state dict, such as
   * `param_groups.0.lr` and `state.0.exp_avg`.
   */
  stateDict(...surplus: []): Record<string, Tensor> {
    this.#enter('stateDict', surplus);
    this.#provideMoments();
    const entries = [...this.#savedSettings(), ...entriesOf(this.#members.map(({ state }) => state))];
    return Object.fromEntries(
      entries.map(([key, value]) => [key, value instanceof Tensor ? value : this.#numbers[0].of(key, value)]),
    );
  }

  /**
   * Copies the options and the state from what `stateDict` gave, so that training goes on exactly as it would have.
   * The caller still owns `tensors`. If they do not fit, it throws and changes nothing.
   */
  loadStateDict(tensors: Readonly<Record<string, Tensor>>, ...surplus: []): void {
    const op = 'loadStateDict';
    const [given] = signature('loadStateDict', [stateDict('tensors')], [])([tensors, ...surplus]) as [
      Map<string, Tensor>,
    ];
    this.#enter(op);
    for (const [key, saved] of given) if (!(saved instanceof Tensor)) refuse(saved, op, show(key), 'a dense Tensor');
    const isState = ([key]: [string, Tensor]) => key.startsWith('state.');
    const settings = this.#settingsIn(op, new Map([...given].filter((entry) => !isState(entry))));
    const members = this.#groups.flatMap(({ params, first }, group) =>
      params.map((_, place) => ({ ...this.#members[first + place], settings: settings[group] })),
    );
    scope(() => {
      const saved = [...given].filter(isState);
      const states = this.#algorithm.moments
        ? this.#loadMoments(op, members, new Map(saved))
        : statesFrom(op, members.length, saved);
      this.#algorithm.checkStates?.(
        op,
        members.map((member, index) => ({ ...member, state: states[index] })),
      );
      const dropped = new Set(tensorsOf(members.map(({ state }) => state)));
      for (const values of tensorsOf(states)) dropped.delete(values.keep());
      for (const values of dropped) values.delete();
      this.#members.forEach((member, index) => (member.state = states[index]));
      this.#groups.forEach((group, index) => Object.assign(group.settings, settings[index]));
    });
  }

  override get [Symbol.toStringTag](): string {
    return 'Optimizer';
  }

  protected release(): void {
    for (const values of tensorsOf(this.#members.map(({ state }) => state))) values.delete();
    for (const numbers of this.#numbers) numbers.release();
  }

  /** Checks every parameter first, so that no call stops halfway for a deleted one. */
  #enter(op: string, surplus: readonly unknown[] = []): void {
    requireNoArguments(op, surplus);
    requireAlive(op, this, 'the optimizer');
    const deleted = this.#members.findIndex(({ parameter }) => parameter.isDeleted());
    if (deleted >= 0) throw new DeletedError(`${op}: parameters[${deleted}] has been deleted`);
  }

  /** `optimizer.weightDecay = 0` must go on running, but it only makes a field. */
  #warnOnWriteOf(name: string, isBuiltIn: boolean): void {
    if (name in this) return;
    const set = (value: unknown) => {
      ownField(this, name, value);
      if (!isBuiltIn && String(value) === String(this.#groups[0].settings[name])) return;
      console.warn(`fourlane: setting optimizer.${name} changes nothing. Write optimizer.paramGroups[0].${name} = …`);
    };
    Object.defineProperty(this, name, { set, configurable: true });
  }

  #savedSettings(): [string, Savable][] {
    return this.#groups.flatMap(({ params, first, settings }, group) => {
      const values = this.#algorithm.options.map(({ name }): [string, unknown] => {
        const value = settings[name];
        const needsNumber = this.#algorithm.nullable?.[name] && typeof value !== 'number';
        return [settingKey(group, name), needsNumber ? Number(value !== null) : value];
      });
      if (this.#groups.length > 1) values.push([settingKey(group, 'params'), params.map((_, place) => first + place)]);
      return values.filter((entry): entry is [string, Savable] => isSavable(entry[1]));
    });
  }

  #settingsIn(op: string, given: ReadonlyMap<string, Tensor>): Settings[] {
    checkState(op, new Map(this.#savedSettings().map(([key, value]) => [key, shapeOf(value)])), given, true);
    return this.#groups.map(({ settings }, group) => {
      const changes = this.#algorithm.options.map(({ name }) => {
        const saved = given.get(settingKey(group, name));
        const revive = this.#algorithm.nullable?.[name];
        if (saved && revive) return [name, saved.item() === 0 ? null : revive(saved.item())] as const;
        return [
          name,
          saved && (typeof settings[name] === 'boolean' ? saved.item() !== 0 : (saved.toArray() as unknown)),
        ] as const;
      });
      return settingsFrom(op, this.#algorithm, settings, Object.fromEntries(changes));
    });
  }

  /** Writes into the tensors that it has, since a copy of them all might not fit. It returns the new states. */
  #loadMoments(op: string, members: readonly Member[], given: ReadonlyMap<string, Tensor>): State[] {
    const shapes = new Map<string, readonly number[]>();
    const names = members.map(({ parameter, state, settings }, index) => {
      const all = ['step', ...Object.keys(this.#algorithm.moments!(settings))];
      const saved = all.filter((name) => given.has(`state.${index}.${name}`));
      const needed = new Set([...(saved.length > 0 || state.step ? namesOf(this.#algorithm, settings) : []), ...saved]);
      for (const name of saved.length > 0 ? needed : [])
        shapes.set(`state.${index}.${name}`, name === 'step' ? [] : parameter.shape);
      return [...needed];
    });
    checkState(op, shapes, given, true);
    for (const [key, saved] of given)
      if (key.endsWith('.step'))
        numberKind('a whole number from 0', (value) => Number.isInteger(value) && value >= 0).parse(
          saved.item(),
          op,
          key,
        );

    const states = members.map((member, index) => momentsOf(member, names[index]));
    const zero = Tensor.scalar(0);
    overwrite(
      op,
      entriesOf(states).map(([key, values]) => [values as Tensor, given.get(key) ?? zero]),
    );
    return states;
  }

  /** Allocates before any update, so that running out of memory leaves no step half done. */
  #provideMoments(): void {
    for (const member of this.#algorithm.moments ? this.#members : []) {
      const names = namesOf(this.#algorithm, member.settings);
      // A parameter that has always been frozen has no state.
      if (names.every((name) => member.state[name]) || !(member.state.step || member.parameter.requiresGrad)) continue;
      if (this.#algorithm.restarts) (member.state.step as Tensor | undefined)?.fill(0);
      scope(() =>
        tensorsOf([Object.assign(member.state, momentsOf(member, names))]).forEach((values) => values.keep()),
      );
    }
  }
}

/** The member's tensors of those names, and zeros for those that it lacks. */
function momentsOf({ parameter, state }: Member, names: readonly string[]): State {
  const zeros = (name: string) =>
    name === 'step' ? Tensor.zeros([], 'float64') : Tensor.zeros(parameter.shape, computeType(parameter));
  return Object.fromEntries(names.map((name) => [name, state[name] ?? zeros(name)]));
}
