import { ArgumentError } from '../errors.js';
import { requireCalls } from '../runtime/core.js';
import { callback } from '../runtime/parameters.js';
import { requireNoSurplus } from '../runtime/signature.js';
import { isScalar } from '../tensor/operation.js';
import type { Operand } from '../tensor/operation.js';
import type { Tensor } from '../tensor/tensor.js';
import { evaluateRow, runProgram, traceableOperand } from './elementwise.js';
import { compile, isTracing, trace } from './trace.js';
import type { Input, Program, TracedOp } from './trace.js';

/** On numbers alone `Ops` gives a number, which promotes unlike a tensor. So such ops become constants. */
function withNumbersFolded(program: Program, args: readonly Operand[]): Program {
  const { inputs, ops } = program;
  if (!args.some(isScalar) || !ops.some((traced) => traced.inFloat32)) return program;
  const values: (Input | TracedOp)[] = [...inputs];
  const known: unknown[] = inputs.map((input) => ('constant' in input ? input.constant : args[input.argument]));
  for (const traced of ops.slice(0, -1)) {
    const operands = traced.operands.map((number) => known[number]);
    const constant = traced.inFloat32 && operands.every(isScalar) ? evaluateRow(traced.row, operands) : undefined;
    values.push(constant === undefined ? traced : { constant });
    known.push(constant);
  }
  return compile([...values, ops[ops.length - 1]], values.length);
}

/**
 * Turns a function made of elementwise `F` and `Ops` calls into one that gives the same result in a single pass over
 * memory, with no intermediate tensors. It needs no `delete`, and gradients flow through it.
 *
 * `fn` runs once, at the first call, on stand-ins. Numbers that it captures are fixed then, so pass those that change
 * as arguments. A captured tensor, a read of data or shape, and any op that is not elementwise throw.
 *
 * @example
 * const step = fuse((w, g, rate) => w.sub(g.clamp(-1, 1).mul(rate)));
 * const next = step(w, g, 0.1);
 */
export function fuse<Args extends Tensor[]>(
  fn: (...args: Args) => Tensor,
  ...surplus: []
): (...args: { [Place in keyof Args]: Operand }) => Tensor {
  const body = callback.parse(fn, 'fuse', 'fn');
  requireNoSurplus('fuse', 'fn', surplus);
  let program: Program | undefined;
  let arity = fn.length;
  const miscount = (count: number) => new ArgumentError(`fuse: the function takes ${arity} arguments, not ${count}`);

  return (...args) => {
    if (!isTracing()) requireCalls('fuse');
    if (program ? args.length !== arity : args.length < arity) throw miscount(args.length);
    const operands = args.map((arg, place) => traceableOperand.parse(arg, 'fuse', `argument ${place}`));
    if (!program) {
      const traced = trace(body, args.length);
      // Rest and default parameters do not count in `fn.length`, so only the trace shows an argument to be surplus.
      const usesLast = traced.inputs.some((input) => 'argument' in input && input.argument === args.length - 1);
      if (args.length > arity && arity > 0 && !usesLast) throw miscount(args.length);
      [program, arity] = [traced, args.length];
    }
    return runProgram('fuse', withNumbersFolded(program, operands), operands);
  };
}
