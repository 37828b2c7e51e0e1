// Runs the visitor's code, in a worker that does nothing else.
import { memory, type MemoryInfo } from 'fourlane';
import type { Context } from '../common/protocol.js';
import { importEntry } from './entries.js';
import { printErrorsWithoutStacks, printers, textOf } from './printing.js';
import { CodeError, type Hooks, rewrite } from './rewrite.js';
import type { Snapshot } from './snapshot.js';

export interface Failure {
  name: string;
  message: string;
  /** In the visitor's code, from 1. */
  line?: number;
}

/** `ended` comes when the last line has run. Work that the code did not await may report after that. */
export type Report = { output: Snapshot | string } | { failure: Failure } | { memory: MemoryInfo } | { ended: true };

/** The entries whose exports need no import. */
const IN_SCOPE = ['fourlane', 'fourlane/io', 'fourlane/nn'];

let onUncaught: ((error: unknown) => void) | undefined;

function prepareWorker(): void {
  // The visitor's frame may lie under many of the library's.
  Object.assign(Error, { stackTraceLimit: 100 });
  printErrorsWithoutStacks();
  // The first would end the worker without a word, and the second would speak for it.
  for (const name of ['close', 'postMessage']) Object.assign(globalThis, { [name]: undefined });
  const catchWith = (event: Event, error: unknown) => {
    event.preventDefault();
    onUncaught?.(error);
  };
  addEventListener('error', (event) => catchWith(event, event.error ?? event.message));
  addEventListener('unhandledrejection', (event) => catchWith(event, event.reason));
}

/** Timers that end with the run. `after` follows each callback. */
function timersUntil(signal: AbortSignal, after: () => void) {
  const ids: number[] = [];
  signal.addEventListener('abort', () => ids.forEach((id) => clearTimeout(id)));
  const tracked =
    (start: (callback: () => void, ms?: number) => unknown) =>
    (callback: (...args: unknown[]) => void, ms?: number, ...args: unknown[]) => {
      if (signal.aborted) return 0;
      const call = () => {
        after();
        callback(...args);
      };
      ids.push(start(call, ms) as number);
      return ids.at(-1);
    };
  return { setTimeout: tracked(setTimeout), setInterval: tracked(setInterval) };
}

/** Browsers word a stack differently, but each writes a frame's place as `address:line:column`. */
function lineInStack(error: unknown, address: string, lines: number): number | undefined {
  const frames = error instanceof Error ? String(error.stack).split(`${address}:`).slice(1) : [];
  return frames.map((frame) => parseInt(frame)).find((line) => line <= lines);
}

/** Goes on, for the sake of work that the code did not await, until it is cancelled. */
export async function run(code: string, { signal, update }: Context<Report>): Promise<void> {
  if (!onUncaught) prepareWorker();
  const cancelled = new Promise((resolve) => signal.addEventListener('abort', resolve));
  let isCounting = false;
  function countSoon(): void {
    if (isCounting) return;
    isCounting = true;
    setTimeout(() => {
      isCounting = false;
      update({ memory: memory() });
    });
  }
  const report = (what: Report) => {
    update(what);
    countSoon();
  };

  let address = 'blob:';
  const lines = code.split('\n').length;
  const blamed = new Map<unknown, number>();
  function fail(error: unknown): void {
    const line = error instanceof CodeError ? error.line : (lineInStack(error, address, lines) ?? blamed.get(error));
    const { name, message } = error instanceof Error ? error : { name: 'Uncaught', message: textOf(error) };
    report({ failure: { name: String(name), message: textOf(message), line } });
  }
  onUncaught = fail;

  const { show, console } = printers((output) => report({ output }));
  // The global one is changed, so that the library's warnings and `self.console` show too.
  Object.assign(globalThis.console, console);
  const hooks: Hooks = {
    load: (line, specifier, names) =>
      hooks.awaited(line, importEntry(String(specifier), Array.isArray(names) ? names : [])),
    awaited(line, value) {
      if (value instanceof Promise) value.then(countSoon, (error) => blamed.set(error, blamed.get(error) ?? line));
      return value;
    },
    thrown(line, value) {
      blamed.set(value, line);
      return value;
    },
    returned: (value) => value,
    last(value) {
      if (value instanceof Promise) void value.then(hooks.last, fail);
      else if (value !== undefined) show(value);
    },
  };

  async function evaluate(): Promise<void> {
    const entries = await Promise.all(IN_SCOPE.map((entry) => importEntry(entry)));
    const names = Object.assign({}, ...entries, timersUntil(signal, countSoon), {
      show,
      console: { ...globalThis.console },
    });
    const { source, usingLine } = rewrite(code, Object.keys(names));
    address = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
    const module = await import(/* @vite-ignore */ address)
      .catch((error) => {
        if (!usingLine || !(error instanceof SyntaxError)) throw error;
        throw new CodeError('This browser does not know `using` yet. Call delete(), or use scope().', usingLine);
      })
      .finally(() => URL.revokeObjectURL(address));
    hooks.last(await module.default(hooks, names));
  }

  await evaluate().catch(fail);
  update({ memory: memory() });
  update({ ended: true });
  await cancelled;
}
