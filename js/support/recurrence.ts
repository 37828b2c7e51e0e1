// One direction of one recurrent layer, with PyTorch's order of the gates.
import { customGrad, F, grad, internals, noGrad, scope, Tensor } from '../index.js';

/** The two plain cells are named by their activation. */
export type Cell = 'lstm' | 'gru' | 'tanh' | 'relu';

/** [batch, size] each. Only an LSTM has `c`. */
export interface State {
  h: Tensor;
  c?: Tensor;
}

/** What is applied to the state at each step. */
export interface HiddenWeights {
  /** [gates · size, size] */
  weight: Tensor;
  /** [gates · size]. But for a GRU's last gate, it may as well be added to the inputs. */
  bias?: Tensor;
  /** [smaller, size]: narrows an LSTM's `h`. */
  projection?: Tensor;
}

type Run = State & { output: Tensor };

function step(cell: Cell, input: Tensor, { h, c }: State, { weight, bias, projection }: HiddenWeights): State {
  if (cell === 'gru') {
    const [given, own] = [input, F.linear(h, weight, bias)].map((gates) => gates.chunk(3, 1));
    const [reset, update] = [0, 1].map((gate) => given[gate].add(own[gate]).sigmoid());
    const candidate = given[2].add(reset.mul(own[2])).tanh();
    return { h: candidate.add(update.mul(h.sub(candidate))) };
  }
  if (cell !== 'lstm') return { h: F.linear(h, weight, bias, { residual: input, activation: cell }) };
  const [admit, forget, candidate, emit] = F.linear(h, weight, bias, { residual: input }).chunk(4, 1);
  const next = forget.sigmoid().mul(c!).add(admit.sigmoid().mul(candidate.tanh()));
  const emitted = emit.sigmoid().mul(next.tanh());
  return { h: projection ? F.linear(emitted, projection) : emitted, c: next };
}

/** Step by step, in ops that serve every dtype and have second derivatives. */
function composed(cell: Cell, inputs: Tensor, first: State, weights: HiddenWeights): Run {
  let state = first;
  const outputs = inputs.unbind(0).map((input) => (state = scope(() => step(cell, input, state, weights))).h);
  return { ...state, output: F.stack(outputs) };
}

/** One node's inputs. A GRU has no use for `c`. */
type Operands = readonly [inputs: Tensor, h: Tensor, c: Tensor, weight: Tensor, bias: Tensor];

/** The gradients of `fused`, as a graph of their own. */
function recordedGradients(cell: Cell, operands: Operands, byStates: Tensor): (Tensor | null)[] {
  // Each gets a node of its own, or a state that came from these same weights would count their share twice.
  const copies = operands.map((operand) => operand.clone());
  const [inputs, h, c, weight, bias] = copies;
  const run = composed(cell, inputs, { h, c }, { weight, bias });
  const states = F.cat([h.unsqueeze(0), run.output, (run.c ?? Tensor.zerosLike(h)).unsqueeze(0)]);
  const wanted = copies.filter(({ requiresGrad }) => requiresGrad);
  const gradients = grad(states, wanted, { gradOutput: byStates, createGraph: true });
  return copies.map((copy) => gradients[wanted.indexOf(copy)] ?? null);
}

function fusedGradients(
  cell: Cell,
  saved: readonly Tensor[],
  states: Tensor,
  byOutput: Tensor,
  needed: boolean[],
): (Tensor | null)[] {
  const [, , , needsWeight, needsBias] = needed;
  const [inputs, , , weight, , gates, cells] = saved;
  const steps = inputs.shape[0];
  const byStates = byOutput.clone();
  const byInputs = Tensor.zeros(inputs.shape);
  const byProducts = cell === 'gru' ? Tensor.zeros(inputs.shape) : byInputs;
  internals.autograd.recurBack(
    states,
    cells,
    gates,
    byStates,
    byInputs,
    byProducts,
    weight.transpose(0, 1).contiguous(),
  );
  const rows = byProducts.flatten(0, 1);
  return [
    byInputs,
    byStates.index(0),
    byStates.index(-1),
    // One product serves all the steps.
    needsWeight ? rows.transpose(0, 1).matmul(states.narrow(0, 0, steps).flatten(0, 1)) : null,
    needsBias ? rows.sum(0) : null,
  ];
}

/** All steps in one call and as one node, whose output is the first `h`, that after each step, and the last `c`. */
function fused(cell: Cell, operands: Operands): Run {
  const [inputs, h, c, weight, bias] = operands;
  const [steps] = inputs.shape;
  const [batch, size] = h.shape;
  const states = Tensor.zeros([steps + 2, batch, size]);
  const gates = Tensor.zeros([steps, batch, 4 * size]);
  const cells = cell === 'lstm' ? Tensor.zeros([steps + 1, batch, size]) : undefined;
  noGrad(() => {
    states.set([0], h);
    cells?.set([0], c);
    internals.autograd.recur(states, cells, gates, inputs.contiguous(), weight.contiguous(), bias.contiguous());
    if (cells) states.set([-1], cells.index(-1));
  });
  // The gates and the cells count as inputs, so that the graph keeps them.
  const kept = cells ? [gates, cells] : [gates];
  const recorded = customGrad(
    (..._saved: Tensor[]) => states.detach(),
    (byOutput, saved, output, needed) => [
      // Only with createGraph does it have a graph.
      ...(byOutput.requiresGrad
        ? recordedGradients(cell, saved.slice(0, 5) as unknown as Operands, byOutput)
        : fusedGradients(cell, saved, output, byOutput, needed)),
      ...kept.map(() => null),
    ],
  )(...operands, ...kept);
  return { output: recorded.narrow(0, 1, steps), h: recorded.index(steps), c: cells && recorded.index(-1) };
}

/**
 * Runs a cell from the state `first` over `inputs` [steps, batch, gates · size], which are already multiplied by the
 * input weight. It returns the last state, and as `output` each step's `h`. The caller has checked that the shapes
 * fit and that there is a step: the kernel checks nothing.
 */
export function recur(cell: Cell, inputs: Tensor, first: State, weights: HiddenWeights): Run {
  return scope(() => {
    const { h, c = h.detach() } = first;
    const { weight, bias = Tensor.zeros([weight.shape[0]]), projection } = weights;
    const operands = [inputs, h, c, weight, bias] as const;
    const hasKernel = (cell === 'lstm' || cell === 'gru') && !projection;
    const fits = operands.every(({ dtype, size }) => dtype === 'float32' && size > 0);
    return hasKernel && fits ? fused(cell, operands) : composed(cell, inputs, first, weights);
  });
}
