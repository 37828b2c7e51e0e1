import type { QuantizedTensor, QuantizeFormat, SparseTensor, Tensor } from '../index.js';
import type { Progress, Source } from '../support/sources/types.js';

export type { Progress, Source };

/** A dense, quantized or sparse tensor. */
export type AnyTensor = Tensor | QuantizedTensor | SparseTensor;

/** The file formats that `load` reads. */
export type Format = 'safetensors' | 'npy' | 'npz' | 'gguf';

/** Options of `inspect`. */
export interface InspectOptions {
  /** Stops the work, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Options of `load`. */
export interface LoadOptions extends InspectOptions {
  /** Refuses a file of any other format. By default the content tells. */
  format?: Format;
  /** The tensors to load: a list, all of which must be there, or a test. The rest are never held. */
  names?: readonly string[] | ((name: string) => boolean);
  /** Casts float tensors, and makes quantized ones dense. */
  dtype?: 'float32' | 'float64' | 'float16' | 'bfloat16';
  /** Asked about each float or quantized matrix. If it names a format, the rows are converted as they arrive. */
  quantize?: (name: string, shape: readonly number[]) => QuantizeFormat | null | undefined | false;
  /** Replaces each dense tensor as soon as it is read. It runs in a scope, and may return the tensor it was given. */
  transform?: (name: string, tensor: Tensor) => AnyTensor;
  /** Called as bytes arrive. */
  onProgress?: (progress: Progress) => void;
}

/** The contents of a file. The caller owns the tensors. The records have no prototype, so any name is safe. */
export interface Loaded {
  /** Dense tensors, packed ones included. */
  tensors: Record<string, Tensor>;
  /** Quantized tensors. */
  quantized: Record<string, QuantizedTensor>;
  /** Sparse tensors. */
  sparse: Record<string, SparseTensor>;
  /** The file's own keys and values. */
  metadata: Record<string, unknown>;
  /** Deletes every tensor that was loaded. */
  delete(): void;
  /** The same as `delete`, for `using`. */
  [Symbol.dispose](): void;
}

/** One tensor of a file. */
export interface Entry {
  /** Its key in what `load` returns. */
  name: string;
  /** Outermost dimension first; of a sparse tensor, the dense shape. */
  shape: readonly number[];
  /** The dtype or quantized format that it loads as, or the file's name for a type that does not load. */
  dtype: string;
  /** The file's own name for its type, such as 'F8_E4M3', '<u2' or 'Q4_K'; of a sparse tensor, for that of its values. */
  storedType: string;
  /** Whether it loads as a sparse tensor. */
  sparse: boolean;
  /** The bytes that the file stores for it, before any compression. */
  nbytes: number;
}

/** What a file holds. */
export interface Inspection {
  /** As the content tells it. */
  format: Format;
  /** In the order of the file's header. */
  entries: Entry[];
  /** The file's own keys and values. */
  metadata: Record<string, unknown>;
}

/** What to write: tensors by name, or one tensor, which is named 'array'. */
export type NamedTensors = Readonly<Record<string, AnyTensor>> | ReadonlyMap<string, AnyTensor> | AnyTensor;

/** Options of `save`. */
export interface SaveOptions {
  /** Text to store beside the tensors. Only safetensors has room for it. */
  metadata?: Readonly<Record<string, string>>;
}

/** Options of `encode`. */
export interface EncodeOptions extends SaveOptions {
  /** 'safetensors' by default. */
  format?: 'safetensors' | 'npy' | 'npz';
}
