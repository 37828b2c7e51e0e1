// How sparse, quantized and packed tensors are kept in safetensors: as plain arrays, and a description in the metadata.
// docs/files.md specifies the layout. Files of every released version must stay readable.
import { ArgumentError, type BlockLayout, BlockSparseTensor, CooTensor, CsrTensor, type DType } from '../../index.js';
import { type QuantizedFormat, QuantizedTensor, scope, type SparseTensor, Tensor } from '../../index.js';
import { utf8 } from '../../support/bytes.js';
import { isArrayOf, isCount, isRecord, isString, show } from '../../support/values.js';
import { entryOf } from '../collector.js';
import { type ElementName, elementOf, ELEMENTS, type Encoding, type StoredArray } from '../encodings.js';
import { blameFile } from '../read-array.js';
import type { ByteReader } from '../reader.js';
import type { AnyTensor, Entry } from '../types.js';
import { parseJsonObject } from './json.js';

export const LAYOUT_KEY = 'fourlane';
const VERSION = 1;

const isPacked = (dtype: unknown): dtype is DType => dtype === 'int4' || dtype === 'uint4' || dtype === 'ternary';

type Description = Record<string, unknown> & { shape: readonly number[] };

/** A plain array on its way into a file. */
export interface FlatArray {
  dtype: ElementName;
  shape: readonly number[];
  bytes: Uint8Array;
}

/** A sparse tensor that a file declares. */
interface SparseOwner {
  name: string;
  entry: Entry;
  assemble(parts: Map<string, AnyTensor>): SparseTensor;
}

interface SparseKind {
  parts: string[];
  /** Its arguments are the tensors that `parts` names. */
  assemble(parts: Tensor[], description: Description): SparseTensor;
}

const data = (tensor: Tensor) => tensor.toTypedArray();

const SPARSE_KINDS: Record<string, SparseKind> = {
  coo: {
    parts: ['values', 'indices'],
    assemble: ([values, indices], { shape }) =>
      new CooTensor(data(indices), indices.shape, data(values), shape, values.dtype, values.size),
  },
  csr: {
    parts: ['values', 'outer', 'inner'],
    assemble: ([values, outer, inner], { shape }) =>
      new CsrTensor(data(outer), data(inner), data(values), shape, values.dtype, values.size),
  },
  blocks: {
    parts: ['values', 'indices'],
    assemble: ([values, indices], { shape, layout }) =>
      new BlockSparseTensor(
        data(indices),
        indices.shape,
        data(values),
        values.shape,
        shape,
        values.dtype,
        values.size,
        {
          layout: layout as BlockLayout,
        },
      ),
  },
};

/** The kind of a sparse tensor, and its parts as tensors of the open scope. */
export function sparseParts(sparse: SparseTensor): { kind: string; parts: Tensor[] } {
  const values = Tensor.from(sparse.getValues(), { dtype: sparse.dtype, shape: sparse.getValuesShape() });
  const indices = Tensor.from(sparse.getIndices(), { shape: sparse.getIndicesShape() });
  if (sparse instanceof CsrTensor)
    return { kind: 'csr', parts: [values, indices, Tensor.from(sparse.getInnerIndices())] };
  return { kind: sparse instanceof BlockSparseTensor ? 'blocks' : 'coo', parts: [values, indices] };
}

/** Any tensors as plain arrays, with the text for the metadata if one of them needs it. */
export function flatten(op: string, tensors: Map<string, AnyTensor>) {
  const arrays = new Map<string, FlatArray>();
  const descriptions: [string, Description][] = [];
  const add = (name: string, tensor: Tensor | QuantizedTensor) => {
    if (arrays.has(name))
      throw new ArgumentError(`${op}: ${show(name)} also names a part of a sparse tensor; rename it`);
    const bytes = tensor.toByteArray();
    const dtype = tensor instanceof Tensor ? elementOf(tensor.dtype) : undefined;
    arrays.set(name, dtype ? { dtype, shape: tensor.shape, bytes } : { dtype: 'U8', shape: [bytes.length], bytes });
  };
  for (const [name, tensor] of tensors) {
    const { shape, dtype } = tensor;
    if (tensor instanceof QuantizedTensor) {
      add(name, tensor);
      descriptions.push([name, { kind: 'quantized', format: tensor.format, shape }]);
    } else if (tensor instanceof Tensor) {
      add(name, tensor);
      if (isPacked(dtype)) descriptions.push([name, { kind: 'packed', dtype, shape }]);
    } else {
      scope(() => {
        const { kind, parts } = sparseParts(tensor);
        SPARSE_KINDS[kind].parts.forEach((part, index) => add(`${name}.${part}`, parts[index]));
        descriptions.push([
          name,
          { kind, shape, ...(tensor instanceof BlockSparseTensor && { layout: tensor.layout }) },
        ]);
      });
    }
  }
  const layout = descriptions.length > 0 && { version: VERSION, tensors: Object.fromEntries(descriptions) };
  return { arrays, layout: layout ? JSON.stringify(layout) : undefined };
}

function parseDescriptions(reader: ByteReader, layout: unknown): [string, Description][] {
  const what = `the '${LAYOUT_KEY}' metadata`;
  if (!isString(layout)) throw reader.refusal(`${what} is not a string`);
  const { version, tensors } = parseJsonObject(reader, utf8(layout), what);
  if (version !== VERSION) {
    throw reader.refusal(`${what} has version ${show(version)}, and this release reads ${VERSION}; update fourlane`);
  }
  if (!isRecord(tensors)) throw reader.refusal(`${what} lists no tensors`);
  return Object.entries(tensors).map(([name, description]) => {
    if (isRecord(description) && isArrayOf(description.shape, isCount)) return [name, description as Description];
    throw reader.refusal(`${what} gives no valid shape for ${show(name)}`);
  });
}

/** What the bytes of a quantized or packed tensor mean. Their number is checked when they are read. */
function byteEncoding({ kind, format, dtype, shape }: Description): Encoding | undefined {
  if (kind === 'quantized' && isString(format) && shape.length > 0) {
    return { kind, dtype: format as QuantizedFormat };
  }
  return kind === 'packed' && isPacked(dtype) ? { kind, dtype } : undefined;
}

/** Gives quantized and packed arrays their true shape and encoding, and returns the owner of each sparse part. */
export function applyLayout(reader: ByteReader, layout: unknown, arrays: Map<string, StoredArray>) {
  const ownerOf = new Map<string, SparseOwner>();
  for (const [name, description] of layout === undefined ? [] : parseDescriptions(reader, layout)) {
    const { kind, shape } = description;
    const mismatch = () => reader.refusal(`tensor ${show(name)} does not match its description (kind ${show(kind)})`);
    const array = arrays.get(name);
    if (array) {
      const encoding = byteEncoding(description);
      if (array.encoding !== ELEMENTS.U8 || !encoding || ownerOf.has(name)) throw mismatch();
      Object.assign(array, { encoding, shape });
      continue;
    }
    if (!isString(kind) || !Object.hasOwn(SPARSE_KINDS, kind)) throw mismatch();
    const parts = SPARSE_KINDS[kind].parts.map((part) => arrays.get(`${name}.${part}`));
    if (!parts.every((part): part is StoredArray => part?.encoding.kind === 'plain')) throw mismatch();
    const nbytes = parts.reduce((total, part) => total + part.nbytes, 0);
    const owner: SparseOwner = {
      name,
      entry: { ...entryOf(parts[0]), name, shape, sparse: true, nbytes },
      assemble(loaded) {
        const tensors = parts.map((part) => loaded.get(part.name) as Tensor);
        return blameFile(reader, name, () => SPARSE_KINDS[kind].assemble(tensors, description));
      },
    };
    for (const part of parts) ownerOf.set(part.name, owner);
  }
  return ownerOf;
}
