import { QuantizedTensor, scope, SparseTensor, Tensor } from '../index.js';
import { refuse } from '../support/kinds.js';
import { ENCODER_OF, type EncoderOptions } from '../support/row-encoder.js';
import { show } from '../support/values.js';
import type { StoredArray } from './encodings.js';
import { LIMITS } from './limits.js';
import { readArray } from './read-array.js';
import type { ByteReader } from './reader.js';
import type { AnyTensor, Entry, LoadOptions } from './types.js';

export const isAnyTensor = (value: unknown): value is AnyTensor =>
  value instanceof Tensor || value instanceof QuantizedTensor || value instanceof SparseTensor;

export const entryOf = ({ name, shape, encoding, storedType, nbytes }: StoredArray): Entry => ({
  name,
  shape,
  dtype: encoding.dtype,
  storedType,
  sparse: false,
  nbytes,
});

/** Receives what a format's parser finds, and owns the tensors until the whole file has been read. */
export class Collector {
  readonly entries = new Map<string, Entry>();
  readonly values = new Map<string, AnyTensor>();
  /** Arrays that are, or may turn out to be, parts of a sparse tensor. */
  readonly parts = new Map<string, AnyTensor>();
  readonly metadata: Record<string, unknown> = Object.create(null);
  readonly wants: (name: string) => boolean;

  /** Without options it only lists. */
  constructor(private readonly options?: LoadOptions & EncoderOptions) {
    const names = options ? (options.names ?? (() => true)) : [];
    const listed = typeof names === 'function' ? undefined : new Set(names);
    this.wants = listed ? (name) => listed.has(name) : (names as (name: string) => boolean);
  }

  get loads(): boolean {
    return this.options !== undefined;
  }

  declare(reader: ByteReader, entry: Entry): void {
    if (this.entries.has(entry.name)) throw reader.refusal(`it holds two tensors named ${show(entry.name)}`);
    if (this.entries.size === LIMITS.tensors) throw reader.refusal(`it exceeds the limit of ${LIMITS.tensors} tensors`);
    this.entries.set(entry.name, entry);
  }

  async read(reader: ByteReader, array: StoredArray): Promise<void> {
    const encoder = this.options![ENCODER_OF]?.(array.name, this.entries);
    this.add(array.name, await readArray(reader, array, this.options!, encoder));
  }

  async readPart(reader: ByteReader, array: StoredArray, { mayQuantize = false } = {}): Promise<void> {
    const conversion = mayQuantize ? this.options! : { dtype: this.options!.dtype };
    this.parts.set(array.name, await readArray(reader, array, conversion));
  }

  /** Takes over `value`. */
  add(name: string, value: AnyTensor): void {
    this.values.set(name, value);
    const transform = this.options?.transform;
    if (!transform || !(value instanceof Tensor)) return;
    const replacement = scope(() => {
      const result = transform(name, value);
      if (!isAnyTensor(result)) refuse(result, 'load', `what transform returns for ${show(name)}`, 'a tensor');
      return result;
    });
    this.values.set(name, replacement);
    if (replacement !== value) value.delete();
  }

  deleteParts(): void {
    for (const part of this.parts.values()) part.delete();
    this.parts.clear();
  }

  delete(): void {
    this.deleteParts();
    for (const value of this.values.values()) value.delete();
  }
}
