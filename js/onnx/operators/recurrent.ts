// LSTM, GRU and RNN. The usual cells run on the fused kernel, and the others step by step.
import { ArgumentError, F, scope, ShapeError, Tensor } from '../../index.js';
import { recur, type State } from '../../support/recurrence.js';
import { show } from '../../support/values.js';
import {
  type Activate,
  activationNames,
  activationsOf,
  directionsOf,
  GRU_ATTRIBUTES,
  type Kind,
  type KindName,
  KINDS,
  type LayerAttributes,
  layerFault,
  LSTM_ATTRIBUTES,
  type Parts,
  SHARED_ATTRIBUTES,
} from './cells.js';
import { widened } from './dtypes.js';
import { operator, type Operators } from './operator.js';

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
