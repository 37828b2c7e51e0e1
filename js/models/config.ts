import { type Activation, FormatError } from '../index.js';
import { choice, flag, fraction, type Guard, numberKind } from '../support/kinds.js';
import { isCount, isRecord, keysOf, messageOf, show } from '../support/values.js';
import { POSITIVE } from './kinds.js';

/** Far above any real size, and low enough that no loop over one runs away. */
const SIZE = numberKind('a whole number from 1 to 2^24', (value) => isCount(value) && value > 0 && value <= 2 ** 24);

/** transformers' names for the activations that `F.linear` fuses. */
const ACTIVATIONS = {
  gelu: 'gelu',
  gelu_new: 'geluTanh',
  gelu_pytorch_tanh: 'geluTanh',
  gelu_fast: 'geluFast',
  quick_gelu: 'geluQuick',
  relu: 'relu',
  silu: 'silu',
  swish: 'silu',
  tanh: 'tanh',
} as const;

/** What a text is, if it is one of those that turn up in place of a model's file. */
export function impostor(text: string): string | undefined {
  if (text.startsWith('version https://git-lfs')) return 'a Git LFS pointer; run `git lfs pull`';
  return /^<(!doctype html|html)/i.test(text) ? 'an HTML page' : undefined;
}

export function parseJson(label: string, text: string): unknown {
  // Trimming takes a byte-order mark too.
  const trimmed = text.trim();
  try {
    return JSON.parse(trimmed);
  } catch (cause) {
    if (trimmed.startsWith('<')) throw new FormatError(`${label} is an HTML page, not JSON`, { cause });
    if (impostor(trimmed)) throw new FormatError(`${label} is ${impostor(trimmed)}`, { cause });
    throw new FormatError(`${label} is damaged or cut short: ${messageOf(cause)}`, { cause });
  }
}

/** The settings in one of a model's files. Each is checked as it is read, and null counts as absent. */
export class Config {
  readonly values: Record<string, unknown>;

  /** `label` starts every message: the operation and the file. */
  constructor(
    readonly label: string,
    values: unknown,
  ) {
    if (!isRecord(values)) throw new FormatError(`${label} must hold an object, not ${show(values)}`);
    this.values = values;
  }

  has(key: string): boolean {
    return this.values[key] != null;
  }

  /** Without a fallback the key is required. */
  get<T>(key: string, { expected, accepts }: Guard<T>, ...fallback: [NoInfer<T>?]): T {
    if (!this.has(key) && fallback.length > 0) return fallback[0] as T;
    if (!this.has(key)) throw new FormatError(`${this.label} lacks ${key}, which must be ${expected}`);
    const value = this.values[key];
    if (!accepts(value)) throw this.unsupported(key, `it must be ${expected}`);
    return value as T;
  }

  count(key: string, ...fallback: [number?]): number {
    return this.get(key, SIZE, ...fallback);
  }

  number(key: string, ...fallback: [number?]): number {
    return this.get(key, POSITIVE, ...fallback);
  }

  /** A probability of dropout. */
  chance(key: string, fallback: number): number {
    return this.get(key, fraction, fallback);
  }

  flag(key: string, fallback: boolean): boolean {
    return this.get(key, flag, fallback);
  }

  activation(key: string, fallback: keyof typeof ACTIVATIONS): Activation {
    return ACTIVATIONS[this.get(key, choice(...keysOf(ACTIVATIONS)), fallback)];
  }

  /** The object under `key`, or an empty one. */
  section(key: string): Config {
    return new Config(`${this.label}: ${key}`, this.values[key] ?? {});
  }

  /** Refuses each of these settings unless it is absent or has the one value that is implemented. */
  expect(settings: Record<string, unknown>, advice?: string): void {
    for (const [key, value] of Object.entries(settings)) {
      if (this.has(key) && this.values[key] !== value)
        throw this.unsupported(key, advice ?? (value === null ? '' : `it must be ${show(value)}`));
    }
  }

  unsupported(key: string, advice: string): FormatError {
    const value = isRecord(this.values[key]) ? '' : ` ${show(this.values[key])}`;
    return new FormatError(`${this.label}: ${key}${value} is not supported${advice && `; ${advice}`}`);
  }
}
