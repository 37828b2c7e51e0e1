import { ArgumentError, DTypeError, F, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional, Random } from '../../index.js';
import { recur } from '../../support/recurrence.js';
import type { Cell, State } from '../../support/recurrence.js';
import {
  choice,
  dtypeOption,
  flag,
  fraction,
  positiveInteger,
  randomOption,
  requireAlive,
  show,
  signature,
  tensor,
  wholeFrom,
} from '../arguments.js';
import { building, uniformByFanIn } from '../layer.js';
import type { InitOptions } from '../layer.js';
import { Module } from '../module.js';
import { label, unless } from '../printing.js';

/** The options of `LSTMCell` and `GRUCell`. */
export interface CellOptions extends InitOptions {
  /** Whether the products add a bias. Default: true. */
  bias?: boolean;
}

/** The options of `GRU`, which `RNN` and `LSTM` have too. */
export interface RecurrentOptions extends CellOptions {
  /** Default: 1. */
  numLayers?: number;
  /** Whether input and output are [batch, steps, size]. The state is not affected. Default: false. */
  batchFirst?: boolean;
  /** The chance that an element is dropped between two layers, in training mode. Default: 0. */
  dropout?: number;
  /** Runs each layer backwards too, and joins the two outputs. Default: false. */
  bidirectional?: boolean;
}

/** The options of `RNN`. */
export interface RNNOptions extends RecurrentOptions {
  /** Default: `'tanh'`. */
  nonlinearity?: 'tanh' | 'relu';
}

/** The options of `LSTM`. */
export interface LSTMOptions extends RecurrentOptions {
  /** Narrows `h` to this size. Default: 0, which does not. */
  projSize?: number;
}

/** The state that an LSTM starts from. What is left out is zeros. */
export interface LSTMState {
  /** The hidden state. */
  h?: Tensor | null;
  /** The cell. */
  c?: Tensor | null;
}

const GATES = { lstm: 4, gru: 3, tanh: 1, relu: 1 };

interface Design extends InitOptions {
  cell: Cell;
  inputs: number;
  size: number;
  /** The size of `h`, which is less than `size` if it is projected. */
  outputs: number;
  hasBias: boolean;
}

/** The weights of one direction of one layer. */
class Unit {
  readonly inputWeight: Tensor;
  readonly #hiddenWeight: Tensor;
  readonly #biases: Tensor[];
  readonly #projection: Tensor | undefined;
  readonly #cell: Cell;

  constructor(module: Module, { cell, inputs, size, outputs, hasBias, dtype, random }: Design, suffix = '') {
    const draw = (name: string, ...shape: number[]) =>
      building(module, () => module.addParameter(name + suffix, uniformByFanIn(shape, size, { dtype, random })));
    const rows = GATES[cell] * size;
    this.inputWeight = draw('weight_ih', rows, inputs);
    this.#hiddenWeight = draw('weight_hh', rows, outputs);
    this.#biases = hasBias ? [draw('bias_ih', rows), draw('bias_hh', rows)] : [];
    this.#projection = outputs < size ? draw('weight_hr', outputs, size) : undefined;
    this.#cell = cell;
  }

  run(input: Tensor, first: State) {
    let [inputBias, bias]: (Tensor | undefined)[] = this.#biases;
    if (bias && this.#cell !== 'gru') [inputBias, bias] = [bias.add(inputBias!), undefined];
    const weights = { weight: this.#hiddenWeight, bias, projection: this.#projection };
    return recur(this.#cell, F.linear(input, this.inputWeight, inputBias), first, weights);
  }
}

/** Checks `input`, whose axes before the last are `axes`, or those without the batch. Returns whether it has one. */
function isBatched(input: Tensor, axes: readonly string[], { inputWeight }: Unit): boolean {
  const size = inputWeight.shape[1];
  if ((input.ndim !== axes.length && input.ndim !== axes.length + 1) || input.shape.at(-1) !== size) {
    const expected = `[${axes.join(', ')}, ${size}], or that without the batch`;
    throw new ShapeError(`forward: input must have shape ${expected}, not ${show(input.shape)}`);
  }
  if (input.dtype !== inputWeight.dtype) {
    throw new DTypeError(`forward: input is ${input.dtype}, but the weights are ${inputWeight.dtype}; use to()`);
  }
  return input.ndim > axes.length;
}

/** The first state, as [...leading, batch, size]. `batch` is undefined for an input that has none. */
function firstState(design: Design, given: LSTMState, leading: number[], batch: number | undefined): State {
  const provide = (name: 'h' | 'c', size: number) => {
    const shape = [...leading, ...(batch === undefined ? [] : [batch]), size];
    const state = given[name] ?? Tensor.zeros(shape, design.dtype);
    if (String(state.shape) !== String(shape)) {
      throw new ShapeError(`forward: ${name} must have shape ${show(shape)}, not ${show(state.shape)}`);
    }
    if (state.dtype !== design.dtype) {
      throw new DTypeError(`forward: ${name} is ${state.dtype}, but the weights are ${design.dtype}; use to()`);
    }
    return batch === undefined ? state.unsqueeze(-2) : state;
  };
  return { h: provide('h', design.outputs), c: design.cell === 'lstm' ? provide('c', design.size) : undefined };
}

/** `{ h }` or `{ h, c }`, as `like` is. */
const mapState = (like: State, make: (name: 'h' | 'c') => Tensor): State =>
  like.c ? { h: make('h'), c: make('c') } : { h: make('h') };

function parseInputs(module: Module, cell: Cell, args: unknown[]): [Tensor, LSTMState] {
  // An LSTM's state goes by name alone, so that a bare tensor is not taken for half of it.
  const [input, h, c] =
    cell === 'lstm'
      ? signature('forward', [tensor('input')], [tensor('h'), tensor('c')], 0)(args)
      : signature('forward', [tensor('input')], [tensor('h')])(args);
  requireAlive('forward', module, 'the module');
  return [input, { h, c }];
}

/** What `RNN`, `LSTM` and `GRU` share. All their parameters start uniform within ±1/√hiddenSize. */
export abstract class Recurrent extends Module {
  readonly #design: Design;
  /** By layer, and then by direction. */
  readonly #units: Unit[][];
  readonly #batchFirst: boolean;
  readonly #dropout: { p: number; random: Random };

  /** @internal */
  constructor(type: Record<string, unknown>, args: unknown[]) {
    const [op] = Object.keys(type);
    const own = { RNN: [choice('tanh', 'relu')('nonlinearity', 'tanh')], LSTM: [wholeFrom(0)('projSize', 0)] }[op];
    const [inputs, size, layers, hasBias, batchFirst, p, bidirectional, dtype, random, extra] = signature(
      op,
      [positiveInteger('inputSize'), positiveInteger('hiddenSize')],
      [
        positiveInteger('numLayers', 1),
        flag('bias', true),
        flag('batchFirst', false),
        fraction('dropout', 0),
        flag('bidirectional', false),
        dtypeOption,
        randomOption,
        ...(own ?? []),
      ],
    )(args);
    const projSize = typeof extra === 'number' ? extra : 0;
    if (projSize >= size) throw new ArgumentError(`${op}: projSize ${projSize} must be less than hiddenSize ${size}`);
    super();
    const cell = (op === 'RNN' ? extra : op.toLowerCase()) as Cell;
    const design = { cell, inputs, size, outputs: projSize || size, hasBias, dtype, random };
    const directions = bidirectional ? ['', '_reverse'] : [''];
    this.#units = Array.from({ length: layers }, (_, layer) => {
      const sized = layer === 0 ? design : { ...design, inputs: directions.length * design.outputs };
      return directions.map((direction) => new Unit(this, sized, `_l${layer}${direction}`));
    });
    this.#design = design;
    this.#batchFirst = batchFirst;
    this.#dropout = { p, random };
    const printed = {
      proj_size: unless(0, projSize),
      num_layers: unless(1, layers),
      bias: unless(true, hasBias),
      batch_first: unless(false, batchFirst),
      dropout: unless(0, p),
      bidirectional: unless(false, bidirectional),
    };
    label(this, type, printed, [inputs, size]);
  }

  /** @internal */
  static run(module: Recurrent, args: unknown[]): State & { output: Tensor } {
    const [input, given] = parseInputs(module, module.#design.cell, args);
    const batchFirst = module.#batchFirst;
    const hasBatch = isBatched(input, batchFirst ? ['batch', 'steps'] : ['steps', 'batch'], module.#units[0][0]);
    return scope(() => {
      const arranged = (x: Tensor) => (batchFirst ? x.transpose(0, 1) : x);
      const sequence = hasBatch ? arranged(input) : input.unsqueeze(1);
      const [steps, batch] = sequence.shape;
      if (steps === 0) throw new ShapeError(`forward: input ${show(input.shape)} has no steps`);
      const first = firstState(module.#design, given, [module.#units.flat().length], hasBatch ? batch : undefined);
      const { output, last } = module.#throughLayers(sequence, first);
      const stacked = (name: 'h' | 'c') => F.stack(last.map((state) => state[name]!));
      return {
        output: hasBatch ? arranged(output) : output.squeeze(1),
        ...mapState(first, (name) => (hasBatch ? stacked(name) : stacked(name).squeeze(1))),
      };
    });
  }

  #throughLayers(sequence: Tensor, first: State): { output: Tensor; last: State[] } {
    const last: State[] = [];
    const output = this.#units.reduce((below, units, layer) => {
      const input = layer > 0 && this.training && this.#dropout.p > 0 ? F.dropout(below, this.#dropout) : below;
      const outputs = units.map((unit, direction) => {
        const ordered = (x: Tensor) => (direction === 0 ? x : x.flip(0));
        const state = mapState(first, (name) => first[name]!.index(last.length));
        const run = unit.run(ordered(input), state);
        last.push(run);
        return ordered(run.output);
      });
      return outputs.length === 1 ? outputs[0] : F.cat(outputs, 2);
    }, sequence);
    return { output, last };
  }
}

type HiddenState = Optional<Tensor | null, { h?: Tensor | null }>;

/** Elman's recurrent network. */
export class RNN extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, ...rest: Optional<number, RNNOptions>) {
    super({ RNN }, [inputSize, hiddenSize, ...rest]);
  }

  /** Takes [steps, batch, inputSize] and `h` [layers · directions, batch, hiddenSize], or both without the batch. */
  override forward(input: Tensor, ...h: HiddenState): { output: Tensor; h: Tensor } {
    return Recurrent.run(this, [input, ...h]);
  }
}

/** Gated recurrent units. */
export class GRU extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, ...rest: Optional<number, RecurrentOptions>) {
    super({ GRU }, [inputSize, hiddenSize, ...rest]);
  }

  /** Takes [steps, batch, inputSize] and `h` [layers · directions, batch, hiddenSize], or both without the batch. */
  override forward(input: Tensor, ...h: HiddenState): { output: Tensor; h: Tensor } {
    return Recurrent.run(this, [input, ...h]);
  }
}

/** Long short-term memory. */
export class LSTM extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, ...rest: Optional<number, LSTMOptions>) {
    super({ LSTM }, [inputSize, hiddenSize, ...rest]);
  }

  /** Takes [steps, batch, inputSize] and states [layers · directions, batch, hiddenSize], or all without the batch. */
  override forward(input: Tensor, ...state: [state?: LSTMState]): { output: Tensor; h: Tensor; c: Tensor } {
    return Recurrent.run(this, [input, ...state]) as Required<State> & { output: Tensor };
  }
}

/** What `LSTMCell` and `GRUCell` share. */
export abstract class RecurrentCell extends Module {
  readonly #design: Design;
  readonly #unit: Unit;

  /** @internal */
  constructor(type: Record<string, unknown>, cell: Cell, args: unknown[]) {
    const [inputs, size, hasBias, dtype, random] = signature(
      Object.keys(type)[0],
      [positiveInteger('inputSize'), positiveInteger('hiddenSize')],
      [flag('bias', true), dtypeOption, randomOption],
    )(args);
    super();
    this.#design = { cell, inputs, size, outputs: size, hasBias, dtype, random };
    this.#unit = new Unit(this, this.#design);
    label(this, type, { bias: unless(true, hasBias) }, [inputs, size]);
  }

  /** @internal */
  static run(module: RecurrentCell, args: unknown[]): State {
    const [input, given] = parseInputs(module, module.#design.cell, args);
    const batch = isBatched(input, ['batch'], module.#unit) ? input.shape[0] : undefined;
    return scope(() => {
      const first = firstState(module.#design, given, [], batch);
      const last = module.#unit.run(input.reshape([1, batch ?? 1, module.#design.inputs]), first);
      return mapState(last, (name) => (batch === undefined ? last[name]!.squeeze(0) : last[name]!));
    });
  }
}

/** One step of an `LSTM`. */
export class LSTMCell extends RecurrentCell {
  constructor(inputSize: number, hiddenSize: number, ...rest: Optional<boolean, CellOptions>) {
    super({ LSTMCell }, 'lstm', [inputSize, hiddenSize, ...rest]);
  }

  /** Takes [batch, inputSize] and states [batch, hiddenSize], or all without the batch. Returns the next state. */
  override forward(input: Tensor, ...state: [state?: LSTMState]): { h: Tensor; c: Tensor } {
    return RecurrentCell.run(this, [input, ...state]) as Required<State>;
  }
}

/** One step of a `GRU`. */
export class GRUCell extends RecurrentCell {
  constructor(inputSize: number, hiddenSize: number, ...rest: Optional<boolean, CellOptions>) {
    super({ GRUCell }, 'gru', [inputSize, hiddenSize, ...rest]);
  }

  /** Takes [batch, inputSize] and `h` [batch, hiddenSize], or both without the batch. Returns the next `h`. */
  override forward(input: Tensor, ...h: HiddenState): Tensor {
    return scope(() => RecurrentCell.run(this, [input, ...h]).h);
  }
}
