// Calls a binding. By now the arguments are parsed, so no getter or callback of the user's can run between reading
// a handle and using it, or overwrite the argument buffer.
import { checked, core, requireCalls, requireQueries, viewOf } from './core.js';
import type { Bindings } from './border.js';
import type { Argument, Code, Wired } from './wire.js';

export type BindingName = keyof Bindings;
export type Takes<Name extends BindingName> = Readonly<Bindings[Name]['takes']>;
export type Gives<Name extends BindingName> = Bindings[Name]['gives'];

/** The bindings that give a `Result`, and take `Args` if those are named. */
export type Giving<Result extends string, Args = never> = {
  [Name in BindingName]: [Gives<Name>, Args] extends [Code<Result>, Takes<Name>] ? Name : never;
}[BindingName];

const temporaries: number[] = [];

/** A tensor that exists only during a call, such as a number that serves as an operand. */
export class Temporary implements Wired<'Tensor'> {
  /** `create` returns a new handle. */
  constructor(readonly create: (op: string) => Code<'Tensor'>) {}

  toWire(op: string): Code<'Tensor'> {
    const handle = this.create(op);
    temporaries.push(handle);
    return handle;
  }
}

// The argument buffer is a stack of lists, since making a Temporary is a call within a call. Position 0 means none.
let buffer: Float64Array = new Float64Array();
let bufferAddress = 0;
let bufferCapacity = 0;
let bufferTop = 1;

/** Up to this many entries the buffer takes nothing from the heap. */
const USUAL_CAPACITY = 512;

function reserveBuffer(op: string, capacity: number): void {
  bufferAddress = checked(op, core.reserveArguments(capacity));
  bufferCapacity = capacity;
  buffer = new Float64Array();
}

function pushList(op: string, list: readonly (number | Wired)[]): number {
  const position = bufferTop;
  bufferTop += list.length + 1;
  if (bufferTop > bufferCapacity) reserveBuffer(op, Math.max(2 * bufferTop, USUAL_CAPACITY));

  for (let index = -1; index < list.length; index++) {
    const entry = index < 0 ? list.length : list[index];
    const value = typeof entry === 'number' ? entry : entry.toWire(op);
    // When memory grows, a view of it loses its length.
    if (buffer.length === 0) buffer = viewOf(Float64Array, bufferAddress, bufferCapacity);
    buffer[position + 1 + index] = value;
  }
  return position;
}

function call(op: string, binding: BindingName, args: readonly Argument[]): number {
  const outerTop = bufferTop;
  const outerTemporaries = temporaries.length;
  try {
    const wired = [];
    for (const arg of args) {
      wired.push(typeof arg !== 'object' ? arg : Array.isArray(arg) ? pushList(op, arg) : (arg as Wired).toWire(op));
    }
    return checked(op, (core[binding] as (...args: unknown[]) => number)(...wired));
  } finally {
    bufferTop = outerTop;
    while (temporaries.length > outerTemporaries) core.release(temporaries.pop()!);
    if (outerTop === 1 && bufferCapacity > USUAL_CAPACITY) reserveBuffer(op, USUAL_CAPACITY);
  }
}

/** Calls `binding` for the public function `op`, whose name its errors get. A handle that it returns needs an owner. */
export function invoke<Name extends BindingName>(op: string, binding: Name, args: Takes<Name>): Gives<Name> {
  requireCalls(op);
  return call(op, binding, args) as Gives<Name>;
}

/** The same, for a binding that neither allocates nor frees, and so may run inside `withData`. It takes no list. */
export function query<Name extends BindingName>(op: string, binding: Name, args: Takes<Name>): Gives<Name> {
  requireQueries(op);
  return call(op, binding, args) as Gives<Name>;
}

/** The handles from a binding that returns several tensors. */
export function invokeForHandles<Name extends Giving<'Tensors'>>(
  op: string,
  binding: Name,
  args: Takes<Name>,
): number[] {
  const handles = [];
  for (let handle: number = invoke(op, binding, args); handle !== 0; handle = core.nextHandle(handle))
    handles.push(handle);
  return handles;
}
