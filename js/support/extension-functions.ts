// What the public functions of `fft` and `linalg` share.
import { DTypeError, OutOfMemoryError, scope, ShapeError } from '../index.js';
import type { KernelsFor } from './extension.js';
import { define, kind, tensor } from './kinds.js';

export type Shape = readonly number[];

export const showShape = (shape: Shape): string => `[${shape.join(', ')}]`;

/** A float32 or float64 tensor. */
export const floats = kind((value, op, name) => {
  const parsed = tensor.parse(value, op, name);
  if (parsed.dtype === 'float32' || parsed.dtype === 'float64') return parsed;
  throw new DTypeError(`${op}: ${name} must be float32 or float64, not ${parsed.dtype}`);
});

/** The shape that `a` and `b` broadcast to. `subject` goes before them in the message if there is none. */
export function broadcast(op: string, a: Shape, b: Shape, subject = ''): number[] {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [first, second] = [a, b].map((shape) => shape.at(axis - rank) ?? 1);
    if (first === second || first === 1 || second === 1) return first === 1 ? second : first;
    throw new ShapeError(`${op}: ${subject}${showShape(a)} and ${showShape(b)} do not broadcast`);
  });
}

/**
 * A `define` for the functions of one extension. Each needs the binary even where it calls no kernel, runs in a scope,
 * and puts its own name on an OutOfMemoryError from any call inside it.
 */
export const definerFor =
  (kernelsFor: KernelsFor<unknown>): typeof define =>
  (op, required, options, body, bare) => {
    const run = define(op, required, options, body, bare);
    function call(...args: unknown[]) {
      kernelsFor(op);
      try {
        return scope(() => run(...args));
      } catch (error) {
        throw error instanceof OutOfMemoryError ? new OutOfMemoryError(error.message.replace(/^[^:]*/, op)) : error;
      }
    }
    return Object.defineProperty(call, 'name', { value: op });
  };
