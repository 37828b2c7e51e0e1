// The npz layout of scipy.sparse.save_npz.
import { BlockSparseTensor, CooTensor, CsrTensor, F, scope, type SparseTensor, Tensor } from '../../index.js';
import { textOf, utf8, dataViewOf } from '../../support/bytes.js';
import { countOf, isCount, show } from '../../support/values.js';
import { type Collector, entryOf } from '../collector.js';
import { ELEMENTS, type StoredArray } from '../encodings.js';
import { blameFile, withinMemory } from '../read-array.js';
import type { ByteReader } from '../reader.js';
import { sparseParts } from './extended-layout.js';
import { npyHeader, npyParts } from './npy.js';
import { compressRows, type Entries, SparseEntries } from './sparse-entries.js';

const MEMBERS = ['format', 'shape', 'data', 'indices', 'indptr', 'row', 'col', 'coords', 'offsets', '_is_array'];
const NAME = 'array';
/** More than a format's name or a shape can take. */
const SMALL_BYTES = 64;
const MAX_EMPTY_ROWS = 2 ** 20;

type Part = (name: string) => Tensor;
type Assemble = (entries: SparseEntries, part: Part, shape: number[]) => SparseTensor;

const numbers = (indices: Tensor): Float64Array => indices.toTypedArray('float64');

const toCoo = ({ offsets, values, dtype }: Entries, shape: number[]) =>
  new CooTensor(BigInt64Array.from(offsets, BigInt), [offsets.length], values, shape, dtype, offsets.length);

function toCsr(entries: Entries, shape: number[]): CsrTensor {
  const { outer, inner } = compressRows(entries.offsets, shape);
  return new CsrTensor(outer, inner, entries.values, shape, entries.dtype, inner.length);
}

const ASSEMBLERS: Record<string, Assemble> = {
  csr(entries, part, shape) {
    const columns = numbers(part('indices'));
    const rows = entries.expand(numbers(part('indptr')), shape.length === 1 ? 1 : shape[0], columns.length);
    if (shape.length === 1) return toCoo(entries.sum([columns], shape, part('data')), shape);
    return toCsr(entries.sum([rows, columns], shape, part('data')), shape);
  },
  csc(entries, part, shape) {
    const rows = numbers(part('indices'));
    const columns = entries.expand(numbers(part('indptr')), shape[1], rows.length);
    // Nothing in the file grows with the number of rows, but CSR does.
    const convert = shape[0] > rows.length + MAX_EMPTY_ROWS ? toCoo : toCsr;
    return convert(entries.sum([rows, columns], shape, part('data')), shape);
  },
  coo(entries, part, shape) {
    const axes = shape.length === 2 ? [part('row'), part('col')] : part('coords').split(1);
    return toCoo(entries.sum(axes.map(numbers), shape, part('data')), shape);
  },
  bsr(entries, part, shape) {
    const [, height, width] = part('data').shape;
    const grid = [shape[0] / height, shape[1] / width];
    const columns = numbers(part('indices'));
    const rows = entries.expand(numbers(part('indptr')), grid[0], columns.length);
    const { offsets, values, dtype } = entries.sum([rows, columns], grid, part('data'));
    const count = offsets.length;
    const indices = Int32Array.from({ length: 2 * count }, (_, at) =>
      at % 2 ? offsets[at >> 1] % grid[1] : offsets[at >> 1] / grid[1],
    );
    return new BlockSparseTensor(indices, [count, 2], values, [count, height, width], shape, dtype, values.length);
  },
};

/** Read without a tensor, since `inspect` needs it too. */
async function peekShape(content: ByteReader, { encoding, nbytes, shape, bigEndian }: StoredArray) {
  const isWide = encoding === ELEMENTS.I64;
  if ((!isWide && encoding !== ELEMENTS.I32) || shape.length !== 1 || nbytes > SMALL_BYTES) return undefined;
  await content.confirm(nbytes, 'the shape');
  const view = dataViewOf(await content.peek(nbytes));
  return Array.from({ length: shape[0] }, (_, axis) =>
    Number(isWide ? view.getBigInt64(8 * axis, !bigEndian) : view.getInt32(4 * axis, !bigEndian)),
  );
}

/** Holds back the members that have SciPy's names, since only the whole archive tells whether it is SciPy's. */
export class SciPyCandidate {
  private readonly held = new Map<string, StoredArray>();
  private format?: string;
  private shape?: number[];

  constructor(
    private readonly reader: ByteReader,
    private readonly collector: Collector,
  ) {}

  static mayHold = (name: string): boolean => MEMBERS.includes(name);

  /** Returns whether it has read the member to its end. */
  async hold(content: ByteReader, array: StoredArray): Promise<boolean> {
    const { name, encoding } = array;
    this.held.set(name, array);
    if (name === 'format' && encoding.dtype === 'string') {
      this.format = textOf(await content.peek(SMALL_BYTES)).replaceAll('\0', '');
    }
    if (encoding.kind !== 'plain') return false;
    if (name === 'shape') this.shape = await peekShape(content, array);
    if (!this.collector.wants(name) && !this.collector.wants(NAME)) return false;
    await this.collector.readPart(content, array, { mayQuantize: this.format === undefined });
    return true;
  }

  /** Gives the collector one sparse tensor, or else the members as they are. */
  settle(): void {
    const { collector, held, format, shape } = this;
    if (format !== undefined && shape && held.has('data') && held.size === collector.entries.size) {
      const nbytes = [...held.values()].reduce((total, array) => total + array.nbytes, 0);
      collector.entries.clear();
      collector.declare(this.reader, { ...entryOf(held.get('data')!), name: NAME, shape, sparse: true, nbytes });
      if (collector.wants(NAME)) collector.add(NAME, this.assemble(format, shape));
    } else {
      for (const name of [...held.keys()].filter(collector.wants)) {
        const tensor = this.part(name);
        collector.parts.delete(name);
        collector.add(name, tensor);
      }
    }
    collector.deleteParts();
  }

  private part(name: string): Tensor {
    const encoding = this.held.get(name)?.encoding;
    if (encoding?.kind === 'unsupported') throw this.reader.refusal(`tensor ${show(name)} ${encoding.reason}`);
    const tensor = this.collector.parts.get(name);
    if (!tensor) throw this.reader.refusal(`this SciPy sparse file lacks its ${show(name)} array`);
    return tensor as Tensor;
  }

  private assemble(format: string, shape: number[]): SparseTensor {
    const { reader } = this;
    if (!Object.hasOwn(ASSEMBLERS, format)) {
      throw reader.refusal(`SciPy's ${show(format)} format is not supported; save the matrix's .tocsr() instead`);
    }
    if (!shape.every(isCount) || !isCount(countOf(shape))) throw reader.refusal(`the shape ${show(shape)} is invalid`);
    const assemble = () => ASSEMBLERS[format](new SparseEntries(reader), (name) => this.part(name), shape);
    return withinMemory(reader.label, () => blameFile(reader, NAME, () => scope(assemble)));
  }
}

/** SciPy's arrays for a sparse tensor, as tensors of the open scope. */
function sciPyArrays(sparse: SparseTensor): [format: string, arrays: Record<string, Tensor>] {
  const { shape } = sparse;
  const [data, indices, inner] = sparseParts(sparse).parts;
  if (sparse instanceof CsrTensor) return ['csr', { indices: inner, indptr: indices, data }];
  if (sparse instanceof BlockSparseTensor) {
    const first = sparse.layout === 'blocksFirst';
    const blocks = first ? data : data.permute(2, 0, 1);
    const [rows, columns] = (first ? indices.transpose(0, 1) : indices).to('int64').split(1);
    const grid = [shape[0] / blocks.shape[1], shape[1] / blocks.shape[2]];
    const sorted = rows.mul(grid[1]).add(columns).flatten().sort();
    const { outer, inner } = compressRows(numbers(sorted.values), grid);
    return [
      'bsr',
      { indices: Tensor.from(inner), indptr: Tensor.from(outer), data: blocks.indexSelect(0, sorted.indices) },
    ];
  }
  const coordinateOf = (axis: number) =>
    indices.floorDivide(countOf(shape.slice(axis + 1)) || 1).remainder(shape[axis] || 1);
  const axes = shape.map((_, axis) => (indices.ndim === 1 ? coordinateOf(axis) : indices.index(':', axis)));
  return ['coo', shape.length === 2 ? { row: axes[0], col: axes[1], data } : { coords: F.stack(axes), data }];
}

export function sciPyMembers(op: string, sparse: SparseTensor): [string, Uint8Array[]][] {
  return scope(() => {
    const [format, { data, ...indices }] = sciPyArrays(sparse);
    // SciPy computes in no half type.
    const arrays = {
      ...indices,
      // Without it SciPy makes a matrix, which must have two axes.
      ...(sparse.shape.length !== 2 && { _is_array: Tensor.scalar(true) }),
      shape: Tensor.from(sparse.shape, { dtype: 'int64' }),
      data: data.dtype.endsWith('float16') ? data.to('float32') : data,
    };
    const members = Object.entries(arrays).map(([name, tensor]): [string, Uint8Array[]] => [
      name,
      npyParts(op, name, tensor),
    ]);
    return [['format', [npyHeader('|S3', []), utf8(format)]], ...members];
  });
}
