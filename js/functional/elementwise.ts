// Calls into C++'s table of elementwise ops.
import { Elementwise } from '../runtime/border.js';
import { checked, core, onAttach, requireCalls, restriction } from '../runtime/core.js';
import type { Core } from '../runtime/core.js';
import { kind, real } from '../runtime/parameters.js';
import { define, named } from '../runtime/signature.js';
import { compute, parseTensor, rawOperand, wired } from '../tensor/operation.js';
import type { Operand, Scalar } from '../tensor/operation.js';
import { adopt, isTensor } from '../tensor/tensor.js';
import type { Tensor } from '../tensor/tensor.js';
import { isStandIn, isTracing, recordOp, trace } from './trace.js';
import type { Program, Row } from './trace.js';

type Variadic = (...args: unknown[]) => Tensor;

const MAX_OPERANDS = 3;

// Held apart, because the module has too many properties for engines to look them up quickly.
let apply: Core['apply'];
let applyWithNumber: Core['applyWithNumber'];
onAttach(() => ({ apply, applyWithNumber } = core));

// The kinds of argument of an elementwise op. Inside `fuse` they take stand-ins too.
export const traceableInput = kind((value, op, name) => (isStandIn(value) ? value : parseTensor(value, op, name)))(
  'input',
);
export const traceableOperand = kind((value, op, name) =>
  isStandIn(value) ? value : rawOperand.parse(value, op, name),
);
export const traceableNumber = kind<Operand>((value, op, name) =>
  isStandIn(value) ? value : real.parse(value, op, name),
);

/** Applies `row` for the public function `op`; inside `fuse`, records it. */
export function applyRow(op: string, row: Row, operands: readonly Operand[], inFloat32 = false): Tensor {
  if (isTracing()) return recordOp(op, row, inFloat32, operands);
  const [a, b, c] = operands.map(wired);
  return compute(op, inFloat32 ? 'applyInFloat32' : 'apply', [Elementwise[row], a, b, c]);
}

/** Applies `row` to numbers, in float32. */
export function evaluateRow(row: Row, operands: readonly Scalar[]): number {
  const [a, b, c] = operands.map(Number);
  return core.evaluate(Elementwise[row], a, b, c);
}

/** Runs `program` in one pass; inside `fuse`, records its ops. */
export function runProgram(op: string, { inputs, ops }: Program, args: readonly Operand[]): Tensor {
  const values = inputs.map((input) => ('constant' in input ? input.constant : args[input.argument]));
  if (isTracing()) {
    for (const { row, inFloat32, operands } of ops) {
      const opOperands = operands.map((number) => values[number]);
      values.push(recordOp(op, row, inFloat32, opOperands));
    }
    return values[values.length - 1] as Tensor;
  }
  requireCalls(op);
  if (ops.length === 0) return compute(op, 'clone', [parseTensor(values[0], op, 'an argument that fn returns')]);
  const encoded = [];
  for (const { row, inFloat32, operands } of ops) {
    encoded.push(Elementwise[row], Number(inFloat32));
    for (let place = 0; place < MAX_OPERANDS; place++) encoded.push(operands[place] ?? 0);
  }
  return compute(op, 'applyFused', [encoded, values.map(wired)]);
}

/** An elementwise op that `compose` makes of several rows. It runs in one pass, and leaves nothing to delete. */
export function composite(op: string, compose: (...args: Tensor[]) => Tensor): (...args: Operand[]) => Tensor {
  let program: Program | undefined;
  return (...args) => runProgram(op, (program ??= trace(compose, args.length)), args);
}

/**
 * Puts a shortcut before `general`, for the plain call of `row` on `arity` operands. Small ops are called in their
 * millions, so this path allocates nothing but its result and parses no options.
 */
export function withShortcut(op: string, row: Row, arity: 1 | 2, general: Variadic): Variadic {
  const code = Elementwise[row];
  return named(op, function (a: unknown, b?: unknown): Tensor {
    if (arguments.length === arity && restriction === undefined && isTensor(a) && a.handle !== 0) {
      if (arity === 1) return adopt(checked(op, apply(code, a.handle, 0, 0)));
      if (isTensor(b) && b.handle !== 0) return adopt(checked(op, apply(code, a.handle, b.handle, 0)));
      if (typeof b === 'number') return adopt(checked(op, applyWithNumber(code, a.handle, b)));
    }
    // eslint-disable-next-line prefer-rest-params
    return general(...arguments);
  });
}

/** The public function for a row with one operand. */
export function unary(op: Row) {
  const general = define(op, [traceableInput], [], (...operands) => applyRow(op, op, operands));
  return withShortcut(op, op, 1, general);
}

export const binaryOperands = [traceableOperand('input'), traceableOperand('other')] as const;

/** The public function for a row with two operands. */
export function binary(op: Row): Variadic;
export function binary(op: string, row: Row): Variadic;
export function binary(op: string, row = op as Row) {
  const general = define(op, binaryOperands, [], (...operands) => applyRow(op, row, operands));
  return withShortcut(op, row, 2, general);
}
