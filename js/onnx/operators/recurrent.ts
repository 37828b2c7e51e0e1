// LSTM, GRU and RNN. The usual cells run on the fused kernel, and the others step by step.
import { ArgumentError, F, scope, ShapeError, Tensor } from '../../index.js';
import { type Cell, recur, type State } from '../../support/recurrence.js';
import { show } from '../../support/values.js';
import { widened } from './dtypes.js';
import {
  type Attributes,
  choice,
  flag,
  int,
  numbers,
  operator,
  type Operators,
  real,
  texts,
  unused,
} from './operator.js';

type Activate = (x: Tensor) => Tensor;

/** By name in lower case: the function, then the defaults of the `alpha` and `beta` that it takes. */
const ACTIVATIONS = new Map<string, [(x: Tensor, alpha: number, beta: number) => Tensor, ...number[]]>([
  ['relu', [(x) => x.relu()]],
  ['tanh', [(x) => x.tanh()]],
  ['sigmoid', [(x) => x.sigmoid()]],
  ['affine', [(x, alpha, beta) => x.mul(alpha).add(beta), 1, 0]],
  ['leakyrelu', [(x, alpha) => x.leakyRelu(alpha), 0.01]],
  ['thresholdedrelu', [(x, alpha) => x.where(x.gt(alpha), 0), 1]],
  ['scaledtanh', [(x, alpha, beta) => x.mul(beta).tanh().mul(alpha), 1, 1]],
  ['hardsigmoid', [(x, alpha, beta) => x.mul(alpha).add(beta).clamp(0, 1), 0.2, 0.5]],
  ['elu', [(x, alpha) => x.elu(alpha), 1]],
  ['softsign', [(x) => x.div(x.abs().add(1))]],
  ['softplus', [(x) => x.softplus()]],
]);

const SHARED_ATTRIBUTES = {
  activation_alpha: numbers([]),
  activation_beta: numbers([]),
  activations: texts(),
  clip: real(),
  direction: choice('forward', 'reverse', 'bidirectional'),
  hidden_size: int(),
  layout: flag(false),
  output_sequence: unused,
};
export const LSTM_ATTRIBUTES = { ...SHARED_ATTRIBUTES, input_forget: flag(false) };
const GRU_ATTRIBUTES = { ...SHARED_ATTRIBUTES, linear_before_reset: flag(false) };

export type LayerAttributes = Attributes<typeof SHARED_ATTRIBUTES> &
  Partial<Attributes<typeof LSTM_ATTRIBUTES & typeof GRU_ATTRIBUTES>>;

/** What the cell of one direction is made of, with ONNX's order of the gates. */
interface Parts {
  /** The product of a state with the rows of the recurrent weight from `start` on. */
  times: (h: Tensor, start?: number, length?: number) => Tensor;
  /** The recurrent bias of the last gate, where it could not be added to the inputs. */
  lastBias?: Tensor;
  peepholes?: Tensor[];
  activations: Activate[];
  clipped: Activate;
  attributes: LayerAttributes;
}

interface Kind {
  activations: string[];
  /** ONNX's gate for each of `recur`'s. */
  order: number[];
  /** The cell of `recur` that means the same, given the names of the activations. */
  cellFor(activations: string, attributes: LayerAttributes): Cell | false;
  step(input: Tensor, state: State, parts: Parts): State;
}

const KINDS: Record<'RNN' | 'GRU' | 'LSTM', Kind> = {
  RNN: {
    activations: ['tanh'],
    order: [0],
    cellFor: (name) => (name === 'tanh' || name === 'relu') && name,
    step: (input, { h }, { times, clipped, activations: [f] }) => ({ h: f(clipped(input.add(times(h)))) }),
  },
  GRU: {
    activations: ['sigmoid', 'tanh'],
    order: [1, 0, 2],
    cellFor: (names, { linear_before_reset }) => names === 'sigmoid,tanh' && !!linear_before_reset && 'gru',
    step(input, { h }, { times, lastBias, clipped, activations: [f, g], attributes }) {
      const size = h.shape[1];
      const [gates, given] = input.split([2 * size, size], 1);
      const [update, reset] = f(clipped(gates.add(times(h, 0, 2 * size)))).chunk(2, 1);
      const own = attributes.linear_before_reset
        ? times(h, 2 * size, size)
            .add(lastBias ?? 0)
            .mul(reset)
        : times(h.mul(reset), 2 * size, size);
      const candidate = g(clipped(given.add(own)));
      return { h: candidate.add(update.mul(h.sub(candidate))) };
    },
  },
  LSTM: {
    activations: ['sigmoid', 'tanh', 'tanh'],
    order: [0, 2, 3, 1],
    cellFor: (names, { input_forget }) => names === 'sigmoid,tanh,tanh' && !input_forget && 'lstm',
    step(input, state, { times, peepholes, clipped, activations: [f, g, emit], attributes }) {
      const gates = input.add(times(state.h)).chunk(4, 1);
      const gate = (place: number, cell: Tensor) =>
        f(clipped(peepholes ? gates[place].add(peepholes[place].mul(cell)) : gates[place]));
      const admit = gate(0, state.c!);
      const forget = attributes.input_forget ? admit.neg().add(1) : gate(2, state.c!);
      const c = forget.mul(state.c!).add(admit.mul(g(clipped(gates[3]))));
      return { h: gate(1, c).mul(emit(c)), c };
    },
  },
};

export type KindName = keyof typeof KINDS;

const directionsOf = ({ direction }: LayerAttributes) => (direction === 'bidirectional' ? 2 : 1);

function activationNames(kind: KindName, attributes: LayerAttributes): string[] {
  const usual = KINDS[kind].activations;
  const given = attributes.activations?.map((name) => name.toLowerCase());
  return given?.length ? given : [...usual, ...usual];
}

/** For a row's `refuse`. */
export function layerFault(kind: KindName, attributes: LayerAttributes): string | false {
  const names = activationNames(kind, attributes);
  const isShort = names.length < KINDS[kind].activations.length * directionsOf(attributes);
  return (
    (isShort || names.some((name) => !ACTIVATIONS.has(name))) && `with activations ${show(attributes.activations)}`
  );
}

/** Each takes the next `alpha` and `beta` only if it has a use for them. */
function activationsOf(names: string[], { activation_alpha, activation_beta }: LayerAttributes): Activate[] {
  const lists = [[...activation_alpha], [...activation_beta]];
  return names.map((name) => {
    const [activate, ...defaults] = ACTIVATIONS.get(name)!;
    const [alpha, beta] = defaults.map((fallback, place) => lists[place].shift() ?? fallback);
    return (x) => activate(x, alpha, beta);
  });
}

type Run = State & { output: Tensor };
type Runner = (inputs: Tensor, first: State) => Run;

const stepwise =
  (kind: Kind, parts: Parts): Runner =>
  (inputs, first) => {
    let state = first;
    const outputs = inputs.unbind(0).map((input) => (state = scope(() => kind.step(input, state, parts))).h);
    return { ...state, output: F.stack(outputs) };
  };

/** Runs the stretches between the ends of sequences one by one. A sequence that is not in a stretch keeps its state. */
function runRagged(run: Runner, inputs: Tensor, first: State, lengths: readonly number[], isReversed: boolean): Run {
  const steps = inputs.shape[0];
  const [from, to] = [
    (length: number) => (isReversed ? steps - length : 0),
    (length: number) => (isReversed ? steps : length),
  ];
  const cuts = [...new Set([0, steps, ...lengths.map(from), ...lengths.map(to)])].sort((a, b) => a - b);
  const rowsWhere = (holds: (length: number) => boolean) => Tensor.from(lengths.map(holds)).unsqueeze(1);
  let state = first;
  const outputs = cuts.slice(1).map((end, place) => {
    const start = cuts[place];
    const isIn = rowsWhere((length) => from(length) <= start && end <= to(length));
    const { output, h, c } = run(inputs.narrow(0, start, end - start), state);
    state = { h: h.where(isIn, state.h), c: state.c && c!.where(isIn, state.c) };
    return output.where(isIn, 0);
  });
  const hasSteps = rowsWhere((length) => length > 0);
  return { output: F.cat(outputs), h: state.h.where(hasSteps, 0), c: state.c?.where(hasSteps, 0) };
}

/** The weights of one direction. */
export interface Weights {
  /** [gates · size, inputs]; or what multiplies [steps, batch, inputs] by its transpose. */
  input: Tensor | Activate;
  /** [gates · size, size]; or what multiplies [batch, size] by its transpose, which rules out the fused kernel. */
  hidden: Tensor | Activate;
}

/** A node's inputs after its weights. */
type Others = readonly [bias?: Tensor, lengths?: readonly number[], h?: Tensor, c?: Tensor, peepholes?: Tensor];

function requireShape(name: string, tensor: unknown, expected: readonly number[]): void {
  if (!(tensor instanceof Tensor) || String(tensor.shape) === String(expected)) return;
  throw new ShapeError(`${name} must have shape ${show(expected)}, not ${show(tensor.shape)}`);
}

/** The outputs Y, Y_h and, of an LSTM, Y_c. `weights` has an entry for each direction, and `size` is the state's. */
export function runLayer(
  name: KindName,
  given: Tensor,
  weights: readonly Weights[],
  size: number,
  [bias, lengths, h, c, peepholes]: Others,
  attributes: LayerAttributes,
): Tensor[] {
  if (given.ndim !== 3) throw new ShapeError(`X must have rank 3, not shape ${show(given.shape)}`);
  const kind = KINDS[name];
  const timeFirst = (tensor: Tensor) => (attributes.layout ? tensor.transpose(0, 1) : tensor);
  const x = timeFirst(widened(given));
  const [steps, batch, features] = x.shape;
  const [directions, width] = [directionsOf(attributes), kind.order.length * size];
  if (weights.length !== directions)
    throw new ShapeError(`it has weights for ${weights.length} directions, not ${directions}`);
  requireShape('B', bias, [directions, 2 * width]);
  requireShape('P', peepholes, [directions, 3 * size]);
  const [firstH, firstC] = [h, c].map((state) => {
    requireShape('an initial state', state, attributes.layout ? [batch, directions, size] : [directions, batch, size]);
    return state ? timeFirst(state.to(x.dtype)) : Tensor.zeros([directions, batch, size], x.dtype);
  });
  if (lengths && (lengths.length !== batch || lengths.some((length) => length < 0 || length > steps))) {
    throw new ArgumentError(`sequence_lens must hold ${batch} lengths from 0 to ${steps}, not ${show(lengths)}`);
  }
  const names = activationNames(name, attributes);
  const { clip } = attributes;

  const runs = weights.map(({ input, hidden }, direction): Run => {
    requireShape('a direction of W', input, [width, features]);
    requireShape('a direction of R', hidden, [width, size]);
    const first = { h: firstH.index(direction), c: name === 'LSTM' ? firstC.index(direction) : undefined };
    if (steps * batch * size === 0) return { ...first, output: Tensor.zeros([steps, batch, size], x.dtype) };
    const own = <T>(all: T[]) =>
      all.slice(direction * kind.activations.length, (direction + 1) * kind.activations.length);
    const [inputBias, hiddenBias] = bias?.index(direction).to(x.dtype).chunk(2) ?? [];
    const keepsBias = name === 'GRU' && attributes.linear_before_reset;
    const cell =
      hidden instanceof Tensor && clip === undefined && !peepholes && kind.cellFor(own(names).join(), attributes);
    const lastBias = keepsBias ? hiddenBias?.narrow(0, 2 * size, size) : undefined;
    const offsets = inputBias?.add(lastBias ? hiddenBias.narrow(0, 0, 2 * size).pad([0, size]) : hiddenBias);
    let inputs = input instanceof Tensor ? F.linear(x, input, offsets) : input(x).add(offsets ?? 0);

    let run: Runner;
    if (cell) {
      const reordered = (gates: Tensor, axis: number) => {
        const each = gates.split(size, axis);
        return each.length > 1
          ? F.cat(
              kind.order.map((gate) => each[gate]),
              axis,
            )
          : gates;
      };
      const kept = {
        weight: reordered(widened(hidden), 0),
        bias: lastBias?.pad([2 * size, 0]) ?? Tensor.zeros([width], x.dtype),
      };
      inputs = reordered(inputs, 2);
      run = (part, state) => recur(cell, part, state, kept);
    } else {
      run = stepwise(kind, {
        times: (state, start = 0, length = width) =>
          hidden instanceof Tensor
            ? F.linear(state, hidden.narrow(0, start, length))
            : hidden(state).narrow(1, start, length),
        lastBias,
        peepholes: peepholes?.index(direction).chunk(3),
        activations: own(activationsOf(names, attributes)),
        clipped: (sum) => (clip === undefined ? sum : sum.clamp(-clip, clip)),
        attributes,
      });
    }
    const isReversed = direction === 1 || attributes.direction === 'reverse';
    const inTurn = (tensor: Tensor) => (isReversed ? tensor.index('::-1') : tensor);
    const result = lengths?.some((length) => length < steps)
      ? runRagged(run, inTurn(inputs), first, lengths, isReversed)
      : run(inTurn(inputs), first);
    return { ...result, output: inTurn(result.output) };
  });

  const joined = (parts: Tensor[], axis: number) =>
    (parts.length > 1 ? F.stack(parts, axis) : parts[0].unsqueeze(axis).contiguous()).to(given.dtype);
  const states = name === 'LSTM' ? (['h', 'c'] as const) : (['h'] as const);
  return [
    joined(
      runs.map(({ output }) => timeFirst(output)),
      attributes.layout ? 2 : 1,
    ),
    // A copy, since a state that is fed back would keep all the steps alive.
    ...states.map((key) =>
      F.stack(
        runs.map((run) => run[key]!),
        attributes.layout ? 1 : 0,
      ).to(given.dtype),
    ),
  ];
}

const LAYER_INPUTS = ['tensor', 'tensor', 'tensor', 'tensor?', 'numbers?', 'tensor?'] as const;

const layer = (name: KindName, attributes: typeof SHARED_ATTRIBUTES, more: 'tensor?'[] = []) =>
  operator({
    since: 7,
    inputs: [...LAYER_INPUTS, ...more],
    attributes,
    refuse: (given) => layerFault(name, given),
    run([x, w, r, bias, lengths, h, c, peepholes], given) {
      if (w.ndim !== 3 || r.ndim !== 3 || w.shape[0] !== r.shape[0]) {
        throw new ShapeError(`W ${show(w.shape)} and R ${show(r.shape)} need a matrix each for every direction`);
      }
      const weights = w.unbind(0).map((input, direction) => ({ input, hidden: r.index(direction) }));
      return runLayer(name, x, weights, given.hidden_size ?? r.shape[2], [bias, lengths, h, c, peepholes], given);
    },
  });

export const RECURRENT: Operators = {
  RNN: layer('RNN', SHARED_ATTRIBUTES),
  GRU: layer('GRU', GRU_ATTRIBUTES),
  LSTM: layer('LSTM', LSTM_ATTRIBUTES, ['tensor?', 'tensor?']),
};
