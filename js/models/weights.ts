import { F, FormatError, QuantizedTensor, scope, Tensor } from '../index.js';
import type { LoadOptions } from '../io/index.js';
import { joinBytes } from '../support/bytes.js';
import { isString, show } from '../support/values.js';
import type { Repository } from './hub/repository.js';

export type Matrix = Tensor | QuantizedTensor;

/** The weight and bias of a linear layer. */
export interface Linear {
  weight: Matrix;
  bias: Tensor | null;
}

/** How a model finds its tensors in a file. */
export interface WeightLayout {
  /** The name that the model uses for a stored tensor, or nothing if it has no use for it. */
  rename(name: string): string | undefined;
  /** Tables of positions are added, not multiplied, so they stay float32 whatever `weights` says. */
  staysFloat?(name: string): boolean;
  /** Whether the file has this matrix as [inputs, outputs]. */
  isTransposed?(name: string): boolean;
  /** A matrix that most likely repeats another. See `Weights.dropIfCopy`. */
  likelyCopy?: string;
}

async function shardFiles(repository: Repository): Promise<string[]> {
  const shardOf = (await repository.config('model.safetensors.index.json')).section('weight_map').values;
  const files = [...new Set(Object.values(shardOf))];
  if (files.length > 0 && files.every(isString)) return files;
  throw repository.lacks('model.safetensors', 'a pytorch_model.bin is a pickle, and must be converted to safetensors');
}

function loadOptions({ op, options: { weights } }: Repository, layout: WeightLayout): LoadOptions {
  const format = weights === 'float32' ? undefined : weights;
  const own = (name: string) => layout.rename(name)!;
  return {
    names: (name) => layout.rename(name) !== undefined,
    dtype: weights === 'float32' ? weights : undefined,
    quantize: (name) => !layout.staysFloat?.(own(name)) && !layout.isTransposed?.(own(name)) && format,
    transform(name, tensor) {
      if (!tensor.dtype.includes('float'))
        throw new FormatError(`${op}: tensor ${show(name)} is ${tensor.dtype}, not float`);
      if (tensor.ndim !== 2 || layout.staysFloat?.(own(name))) return tensor.to('float32');
      const matrix = tensor.dtype === 'float64' ? tensor.to('float32') : tensor;
      if (!layout.isTransposed?.(own(name))) return matrix;
      const rows = matrix.transpose(0, 1);
      return format ? QuantizedTensor.fromDense(rows.to('float32'), format) : rows.contiguous();
    },
  };
}

const typeOf = (matrix: Matrix) => (matrix instanceof Tensor ? matrix.dtype : matrix.format);

/** A dense matrix in JavaScript's memory, which unlike the heap is given back once it is free. */
class ParkedMatrix {
  readonly shape: readonly number[];
  private readonly dtype: Tensor['dtype'];
  private readonly bytes: Uint8Array;

  constructor(matrix: Tensor) {
    this.shape = matrix.shape;
    this.dtype = matrix.dtype;
    this.bytes = matrix.toByteArray();
  }

  rows(start = 0, end = this.shape[0]): Tensor {
    const rowBytes = this.bytes.length / this.shape[0];
    const shape = [end - start, this.shape[1]];
    return Tensor.fromByteArray(this.bytes.subarray(start * rowBytes, end * rowBytes), { dtype: this.dtype, shape });
  }
}

/** Matrices are compared a few rows at a time, so that it takes little memory. */
const COMPARED_ROWS = 256;

function haveSameValues(a: Matrix | ParkedMatrix, b: Matrix): boolean {
  if (String(a.shape) !== String(b.shape)) return false;
  for (let start = 0; start < b.shape[0]; start += COMPARED_ROWS) {
    const end = Math.min(start + COMPARED_ROWS, b.shape[0]);
    const rowsOf = (matrix: Matrix | ParkedMatrix) =>
      matrix instanceof ParkedMatrix
        ? matrix.rows(start, end)
        : F.embedding(Tensor.arange(start, end, { dtype: 'int32' }), matrix);
    if (!scope(() => rowsOf(a).eq(rowsOf(b)).all().item())) return false;
  }
  return true;
}

/** Owns a model's tensors, and hands them out by name once their shapes are checked. */
export class Weights {
  private readonly unclaimed = new Map<string, Matrix | ParkedMatrix>();
  private readonly owned = new Set<{ delete(): void }>();

  private constructor(private readonly op: string) {}

  /** Loads a repository's tensors for `build`, which must claim them all. If anything fails, nothing stays alive. */
  static async load<T>(repository: Repository, layout: WeightLayout, build: (weights: Weights) => T): Promise<T> {
    const weights = new Weights(repository.op);
    try {
      if (!(await weights.read(repository, repository.singleFile ?? 'model.safetensors', layout))) {
        for (const file of await shardFiles(repository)) {
          if (!(await weights.read(repository, file, layout)))
            throw repository.lacks(file, 'its index names that shard');
        }
      }
      const model = build(weights);
      if (weights.unclaimed.size > 0) {
        const names = show([...weights.unclaimed.keys()]);
        throw new FormatError(`${repository.op}: the weights have parts that are not supported: ${names}`);
      }
      await repository.rememberMissing();
      return model;
    } catch (error) {
      weights.delete();
      throw error;
    }
  }

  has(name: string): boolean {
    return this.unclaimed.has(name);
  }

  /** In `shape`, -1 stands for any length. */
  matrix(name: string, shape: readonly number[]): Matrix {
    const tensor = this.unclaimed.get(name);
    if (!tensor) throw new FormatError(`${this.op}: the weights lack ${show(name)}`);
    if (
      tensor.shape.length !== shape.length ||
      shape.some((length, axis) => length >= 0 && length !== tensor.shape[axis])
    ) {
      throw new FormatError(
        `${this.op}: ${show(name)} has shape ${show(tensor.shape)}, but the config needs ${show(shape)}`,
      );
    }
    this.unclaimed.delete(name);
    return tensor instanceof ParkedMatrix ? this.derive([], () => tensor.rows()) : tensor;
  }

  /** Frees the matrix of this name, if there is one and it has the values of `original`. */
  dropIfCopy(name: string, original: Matrix): void {
    const matrix = this.unclaimed.get(name);
    if (!matrix || !haveSameValues(matrix, original)) return;
    this.unclaimed.delete(name);
    if (!(matrix instanceof ParkedMatrix)) this.release([matrix]);
  }

  /** As `matrix`, but always dense. */
  tensor(name: string, shape: readonly number[]): Tensor {
    const stored = this.matrix(name, shape);
    return stored instanceof Tensor ? stored : this.derive([stored], () => stored.toDense());
  }

  linear(name: string, outputs: number, inputs: number): Linear {
    const weight = this.matrix(`${name}.weight`, [outputs, inputs]);
    return { weight, bias: this.has(`${name}.bias`) ? this.tensor(`${name}.bias`, [weight.shape[0]]) : null };
  }

  /** Layers with one input as a single layer, which is one pass where there were several. Mixed types stay apart. */
  join(layers: Linear[]): Linear[] {
    const [{ weight, bias }] = layers;
    const alike = layers.every((layer) => typeOf(layer.weight) === typeOf(weight) && !layer.bias === !bias);
    if (layers.length === 1 || !alike) return layers;
    const joinedBias = bias && (this.joinRows(layers.map((layer) => layer.bias!)) as Tensor);
    return [{ weight: this.joinRows(layers.map((layer) => layer.weight)), bias: joinedBias }];
  }

  /** Keeps what `compute` returns, and deletes the tensors that it makes needless. */
  derive<T extends Matrix>(replaced: Matrix[], compute: () => T): T {
    const result = scope(compute);
    this.owned.add(result);
    this.release(replaced);
    return result;
  }

  release(tensors: Matrix[]): void {
    for (const tensor of tensors) {
      tensor.delete();
      this.owned.delete(tensor);
    }
  }

  delete(): void {
    for (const tensor of this.owned) tensor.delete();
    this.owned.clear();
  }

  /** Goes by way of JavaScript's memory, so that the result can take the place that its parts leave in the heap. */
  private joinRows(parts: Matrix[]): Matrix {
    const [first] = parts;
    const shape = [parts.reduce((rows, part) => rows + part.shape[0], 0), ...first.shape.slice(1)];
    const type = first instanceof Tensor ? { dtype: first.dtype } : { format: first.format };
    const bytes = joinBytes(parts.map((part) => part.toByteArray()));
    this.release(parts);
    return this.derive([], () =>
      type.dtype
        ? Tensor.fromByteArray(bytes, { dtype: type.dtype, shape })
        : QuantizedTensor.fromByteArray(bytes, { format: type.format, shape }),
    );
  }

  private async read(repository: Repository, file: string, layout: WeightLayout): Promise<boolean> {
    const options = loadOptions(repository, layout);
    let parked: ParkedMatrix | undefined;
    const loaded = await repository.load(file, {
      ...options,
      transform(name, stored) {
        const tensor = options.transform!(name, stored);
        if (layout.rename(name) !== layout.likelyCopy || !(tensor instanceof Tensor) || tensor.ndim !== 2)
          return tensor;
        // The tensors that follow take its place in the heap.
        parked = new ParkedMatrix(tensor);
        return Tensor.zeros([0]);
      },
    });
    if (!loaded) return false;
    this.owned.add(loaded);
    for (const [name, tensor] of [...Object.entries(loaded.tensors), ...Object.entries(loaded.quantized)]) {
      this.unclaimed.set(layout.rename(name)!, tensor);
    }
    if (parked) {
      this.release([this.unclaimed.get(layout.likelyCopy!) as Tensor]);
      this.unclaimed.set(layout.likelyCopy!, parked);
    }
    return true;
  }
}
