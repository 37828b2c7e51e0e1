// Records the elementwise ops of a function by running it on stand-ins for its arguments.
import { ArgumentError } from '../errors.js';
import type { Elementwise } from '../runtime/border.js';
import { restricted } from '../runtime/core.js';
import type { Restriction } from '../runtime/core.js';
import { refuse } from '../runtime/parameters.js';
import { requireSynchronous } from '../runtime/scope.js';
import { isScalar } from '../tensor/operation.js';
import type { Operand, Scalar } from '../tensor/operation.js';
import { isTensor, Tensor } from '../tensor/tensor.js';

/** The name of a row in C++'s table of elementwise ops. */
export type Row = keyof typeof Elementwise;

/** An elementwise op. Its operands are the numbers of earlier values: first the inputs, then each op's result. */
export interface TracedOp {
  row: Row;
  inFloat32: boolean;
  operands: number[];
}

export type Input = { argument: number } | { constant: Scalar };

/** What a trace found. Its result is the last value. */
export interface Program {
  inputs: Input[];
  ops: TracedOp[];
}

interface Recording {
  /** In order of making; a op's operands are places in this list. */
  values: (Input | TracedOp)[];
  places: Map<unknown, number>;
}

const TRACING: Restriction = {
  error: ArgumentError,
  reason: 'a function given to fuse may only apply elementwise ops to its arguments, and cannot read data or shapes',
};

let recording: Recording | undefined;

/** A stand-in has the methods of a tensor and owns nothing, so that code which deletes as it goes can be fused. */
const STAND_IN = Object.assign(
  Object.create(Tensor.prototype, { [Symbol.toStringTag]: { value: 'stand-in of fuse' } }),
  {
    delete() {},
    isDeleted: () => false,
    keep(this: Tensor) {
      return this;
    },
  },
);

export function isTracing(): boolean {
  return recording !== undefined;
}

export function isStandIn(value: unknown): value is Tensor {
  return recording?.places.has(value) ?? false;
}

function standInFor(value: Input | TracedOp): Tensor {
  const standIn = Object.create(STAND_IN);
  recording!.places.set(standIn, recording!.values.push(value) - 1);
  return standIn;
}

function placeOf(op: string, operand: Operand): number {
  const { values, places } = recording!;
  if (isScalar(operand)) return values.push({ constant: operand }) - 1;
  const place = places.get(operand);
  if (place !== undefined) return place;
  throw new ArgumentError(`${op}: a function given to fuse cannot use a captured tensor; pass it as an argument`);
}

/** Notes an op in place of running it. */
export function recordOp(op: string, row: Row, inFloat32: boolean, operands: readonly Operand[]): Tensor {
  return standInFor({ row, inFloat32, operands: operands.map((operand) => placeOf(op, operand)) });
}

/** Keeps what `result` depends on, so that an unused argument has no say in its shape. */
export function compile(values: Recording['values'], result: number): Program {
  const needed = new Set([result]);
  for (const place of needed) for (const operand of (values[place] as TracedOp).operands ?? []) needed.add(operand);
  const isOp = (place: number) => Number('row' in values[place]);
  const order = [...needed].sort((a, b) => isOp(a) - isOp(b) || a - b);
  const numbers = new Map(order.map((place, number) => [place, number]));
  const program: Program = { inputs: [], ops: [] };
  for (const value of order.map((place) => values[place])) {
    if ('row' in value) program.ops.push({ ...value, operands: value.operands.map((place) => numbers.get(place)!) });
    else program.inputs.push(value);
  }
  return program;
}

/** Runs `fn` on `count` stand-ins. */
export function trace(fn: (...args: Tensor[]) => unknown, count: number): Program {
  const outer = recording;
  recording = { values: [], places: new Map() };
  try {
    const args = Array.from({ length: count }, (_, argument) => standInFor({ argument }));
    const result = restricted(TRACING, () => requireSynchronous('fuse', fn(...args)));
    if (!isStandIn(result) && !isTensor(result)) refuse(result, 'fuse', "fn's result", 'one Tensor');
    return compile(recording.values, placeOf('fuse', result));
  } finally {
    recording = outer;
  }
}
