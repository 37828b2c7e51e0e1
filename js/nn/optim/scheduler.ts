import { ArgumentError, Owner, Tensor } from '../../index.js';
import { kind, nonNegative, refuse, requireAlive, requireNoArguments, signature, wholeFrom } from '../arguments.js';
import { checkState, stateDict } from '../state.js';
import type { Settings } from './groups.js';
import { Optimizer } from './optimizer.js';
import { shapeOf } from './saved.js';
import type { NumberTensors } from './saved.js';

/** @internal What sets one scheduler apart. */
export interface Schedule {
  /** A group's rate at `epoch`. Most follow from its rate so far, so that schedulers can be chained. */
  rate(epoch: number, lr: number, base: number, group: number): number;
  /** Sets whatever else follows from the epoch. */
  also?(epoch: number): void;
  /** Its own part of the progress. It is changed in place. */
  own?: Record<string, number>;
  /** Schedulers that take turns, each from its epoch on. */
  turns?: readonly (readonly [start: number, scheduler: LRScheduler])[];
}

/** @internal The first argument of every scheduler. */
export const scheduled = kind((value, op, name) => {
  if (!(value instanceof Optimizer)) return refuse(value, op, name, 'an Optimizer');
  const groups = Optimizer.groupsOf(op, value as Optimizer);
  if (typeof groups[0].lr !== 'number') throw new ArgumentError(`${op}: the optimizer has no option lr`);
  return groups;
})('optimizer');

/** Each group's rate before its first scheduler. */
const initialRates = new WeakMap<Settings, number>();

/**
 * Sets the learning rates of an optimizer's groups; call `step` after the optimizer's. It needs no `delete` of its own:
 * the tensors of its state dict are freed with the optimizer at the latest.
 */
export abstract class LRScheduler extends Owner {
  readonly #optimizer: Optimizer<object>;
  readonly #schedule: Schedule;
  readonly #numbers: NumberTensors;
  #epoch = 0;
  #bases: number[];

  /** @internal */
  constructor(optimizer: Optimizer<object>, schedule: Schedule) {
    super();
    this.#optimizer = optimizer;
    this.#schedule = schedule;
    this.#numbers = Optimizer.lendNumbers(optimizer);
    const groups = this.#groups('LRScheduler');
    this.#bases = groups.map((group) => initialRates.get(group) ?? (group.lr as number));
    try {
      this.#moveTo(0, schedule.turns ? this.#bases : undefined);
    } catch (error) {
      this.delete();
      throw error;
    }
    groups.forEach((group, index) => initialRates.set(group, this.#bases[index]));
  }

  /** @internal */
  static optimizerOf(scheduler: LRScheduler): Optimizer<object> {
    return scheduler.#optimizer;
  }

  /** The number of steps so far. */
  get lastEpoch(): number {
    return this.#epoch;
  }

  /** Moves on to the next rates. */
  step(...surplus: never[]): void {
    requireNoArguments('step', surplus);
    this.#moveTo(this.#epoch + 1);
  }

  /** Each group's rate. */
  getLastLr(...surplus: []): number[] {
    requireNoArguments('getLastLr', surplus);
    return this.#groups('getLastLr').map(({ lr }) => lr as number);
  }

  /** How far it has come, and the rates, as borrowed tensors. Its options are not in there. */
  stateDict(...surplus: []): Record<string, Tensor> {
    requireNoArguments('stateDict', surplus);
    return Object.fromEntries(this.#progress('stateDict').map(([key, value]) => [key, this.#numbers.of(key, value)]));
  }

  /** Goes on from what `stateDict` gave, and sets the optimizer's rates. If it throws, it has changed nothing. */
  loadStateDict(tensors: Readonly<Record<string, Tensor>>, ...surplus: []): void {
    const op = 'loadStateDict';
    const [given] = signature(op, [stateDict('tensors')], [])([tensors, ...surplus]);
    checkState(op, new Map(this.#progress(op).map(([key, value]) => [key, shapeOf(value)])), given, true);
    const values = new Map<string, unknown>();
    for (const [key, saved] of given) {
      const value: unknown = saved instanceof Tensor ? saved.toArray() : refuse(saved, op, key, 'a dense Tensor');
      if (Array.isArray(value)) for (const lr of value) nonNegative.parse(lr, op, key);
      else if (key !== 'best') wholeFrom(0).parse(value, op, key);
      values.set(key, value);
    }
    this.#restore(values, '');
    this.#setRates(values.get('_last_lr') as number[]);
    const [current, epoch] = this.#turnAt(this.#epoch);
    current.#schedule.also?.(epoch);
  }

  override get [Symbol.toStringTag](): string {
    return 'LRScheduler';
  }

  protected release(): void {
    this.#numbers.release();
  }

  #groups(op: string): readonly Settings[] {
    requireAlive(op, this, 'the scheduler');
    return Optimizer.groupsOf(op, this.#optimizer);
  }

  #setRates(rates: readonly number[]): void {
    this.#groups('step').forEach((group, index) => (group.lr = rates[index]));
  }

  #turnAt(epoch: number): [scheduler: LRScheduler, epoch: number] {
    const turn = this.#schedule.turns?.filter(([start]) => start <= epoch).at(-1);
    return turn ? turn[1].#turnAt(epoch - turn[0]) : [this, epoch];
  }

  #moveTo(epoch: number, from?: readonly number[]): void {
    const groups = this.#groups('step');
    const [current, own] = this.#turnAt(epoch);
    // A scheduler whose turn begins starts from the first rates.
    const before = from ?? (current !== this && own === 0 ? current.#bases : groups.map(({ lr }) => lr as number));
    const rates = before.map((lr, group) => current.#schedule.rate(own, lr, current.#bases[group], group));
    this.#setRates(rates.map((lr) => nonNegative.parse(lr, 'step', 'the new lr')));
    current.#schedule.also?.(own);
    current.#epoch = own;
    this.#epoch = epoch;
  }

  #progress(op: string, prefix = ''): [string, number | number[]][] {
    const rates = prefix ? {} : { _last_lr: this.#groups(op).map(({ lr }) => lr as number) };
    const values = { last_epoch: this.#epoch, base_lrs: this.#bases, ...rates, ...this.#schedule.own };
    return [
      ...Object.entries(values).map(([key, value]): [string, number | number[]] => [prefix + key, value]),
      ...(this.#schedule.turns ?? []).flatMap(([, turn], index) =>
        turn.#progress(op, `${prefix}_schedulers.${index}.`),
      ),
    ];
  }

  #restore(values: ReadonlyMap<string, unknown>, prefix: string): void {
    const { own = {}, turns = [] } = this.#schedule;
    this.#epoch = values.get(`${prefix}last_epoch`) as number;
    this.#bases = values.get(`${prefix}base_lrs`) as number[];
    for (const key of Object.keys(own)) own[key] = values.get(prefix + key) as number;
    turns.forEach(([, turn], index) => turn.#restore(values, `${prefix}_schedulers.${index}.`));
  }
}
