// The cells of LSTM, GRU and RNN: what their attributes mean, and what one step computes.
import { Tensor } from '../../index.js';
import type { Cell, State } from '../../support/recurrence.js';
import { show } from '../../support/values.js';
import { type Attributes, choice, flag, int, numbers, real, texts, unused } from './operator.js';

export type Activate = (x: Tensor) => Tensor;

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

export const SHARED_ATTRIBUTES = {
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
export const GRU_ATTRIBUTES = { ...SHARED_ATTRIBUTES, linear_before_reset: flag(false) };

export type LayerAttributes = Attributes<typeof SHARED_ATTRIBUTES> &
  Partial<Attributes<typeof LSTM_ATTRIBUTES & typeof GRU_ATTRIBUTES>>;

/** What the cell of one direction is made of, with ONNX's order of the gates. */
export interface Parts {
  /** The product of a state with the rows of the recurrent weight from `start` on. */
  times: (h: Tensor, start?: number, length?: number) => Tensor;
  /** The recurrent bias of the last gate, where it could not be added to the inputs. */
  lastBias?: Tensor;
  peepholes?: Tensor[];
  activations: Activate[];
  clipped: Activate;
  attributes: LayerAttributes;
}

export interface Kind {
  activations: string[];
  /** ONNX's gate for each of `recur`'s. */
  order: number[];
  /** The cell of `recur` that means the same, given the names of the activations. */
  cellFor(activations: string, attributes: LayerAttributes): Cell | false;
  step(input: Tensor, state: State, parts: Parts): State;
}

export const KINDS: Record<'RNN' | 'GRU' | 'LSTM', Kind> = {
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

export const directionsOf = ({ direction }: LayerAttributes) => (direction === 'bidirectional' ? 2 : 1);

export function activationNames(kind: KindName, attributes: LayerAttributes): string[] {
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
export function activationsOf(names: string[], { activation_alpha, activation_beta }: LayerAttributes): Activate[] {
  const lists = [[...activation_alpha], [...activation_beta]];
  return names.map((name) => {
    const [activate, ...defaults] = ACTIVATIONS.get(name)!;
    const [alpha, beta] = defaults.map((fallback, place) => lists[place].shift() ?? fallback);
    return (x) => activate(x, alpha, beta);
  });
}
