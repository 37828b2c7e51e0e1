// The visitor's `console` and `show`.
import { QuantizedTensor, scope, SparseTensor, Tensor } from 'fourlane';
import { formatWithOptions } from 'node-inspect-extracted';
import { type Snapshot, snapshot } from './snapshot.js';

const LIMITS = { outputs: 200, textLength: 10_000 };
const LOGGING = ['log', 'info', 'warn', 'error', 'debug', 'trace', 'group', 'groupCollapsed', 'dirxml'];

/** A stack would show the page's own files, and in some browsers lacks the message. */
export function printErrorsWithoutStacks(): void {
  Object.defineProperty(Error.prototype, Symbol.for('nodejs.util.inspect.custom'), {
    configurable: true,
    value: Error.prototype.toString,
  });
}

/** As Node prints them. */
export function textOf(...values: unknown[]): string {
  const text = formatWithOptions({ depth: 4, breakLength: 60 }, ...values);
  const more = text.length - LIMITS.textLength;
  // Cut between words, so that no number loses digits.
  return more > 0 ? `${text.slice(0, LIMITS.textLength).replace(/\S{1,40}$/, '')}… (cut short)` : text;
}

function outputOf(value: unknown, label: unknown = ''): Snapshot | string {
  return scope(() => {
    const dense = value instanceof SparseTensor || value instanceof QuantizedTensor ? value.toDense() : value;
    if (dense instanceof Tensor && dense.size > 0) return snapshot(dense.detach(), textOf(label));
    return label === '' ? textOf(value) : `${textOf(label)}: ${textOf(value)}`;
  });
}

/** For one run. */
export function printers(send: (output: Snapshot | string) => void) {
  let outputs = 0;
  const emit = (make: () => Snapshot | string) => {
    if (++outputs <= LIMITS.outputs) send(make());
    else if (outputs === LIMITS.outputs + 1) send(`Only the first ${LIMITS.outputs} outputs are shown.`);
  };
  const log = (...values: unknown[]) => emit(() => textOf(...values));
  const [starts, counts] = [new Map<string, number>(), new Map<string, number>()];
  const timeLog = (label = 'default') =>
    log(
      starts.has(label) ? `${label}: ${(performance.now() - starts.get(label)!).toFixed(1)} ms` : `No timer ${label}`,
    );
  return {
    show: (value: unknown, label?: unknown) => emit(() => outputOf(value, label)),
    console: {
      ...Object.fromEntries(LOGGING.map((name) => [name, log])),
      count(label = 'default') {
        counts.set(label, (counts.get(label) ?? 0) + 1);
        log(`${label}: ${counts.get(label)}`);
      },
      countReset: (label = 'default') => void counts.delete(label),
      dir: (value: unknown) => log(value),
      table: (value: unknown) => log(value),
      assert: (holds: unknown, ...values: unknown[]) => void (holds || log('Assertion failed', ...values)),
      time: (label = 'default') => void starts.set(label, performance.now()),
      timeLog,
      timeEnd: timeLog,
    },
  };
}
