import { type Activation, F, FormatError, QuantizedTensor, scope, Tensor } from '../../index.js';
import { joinBytes } from '../../support/bytes.js';
import { show } from '../../support/values.js';
import type { Repository } from '../hub/repository.js';
import { haveSameValues, ParkedMatrix } from './copies.js';
import type { Matrix, WeightLayout } from './layout.js';
import { loadOptions, shardsOf } from './reading.js';

/** What a linear layer does to its product: an activation, or else dropout and then a residual. */
export interface Epilogue {
  activation?: Activation;
  dropout?: number;
  residual?: Tensor;
}

export type Linear = (x: Tensor, epilogue?: Epilogue) => Tensor;

interface LinearParts {
  weight: Matrix;
  bias: Tensor | null;
}

const typeOf = (matrix: Matrix) => (matrix instanceof Tensor ? matrix.dtype : matrix.format);

/** Owns a model's tensors, and hands them out by name once their shapes are checked. */
export class Weights {
  private readonly unclaimed = new Map<string, Matrix | ParkedMatrix>();
  private readonly owned = new Set<{ delete(): void }>();

  private readonly isTraining = false;

  private constructor(private readonly op: string) {}

  /** Loads a repository's tensors for `build`, which must claim them all. If anything fails, nothing stays alive. */
  static async load<T>(repository: Repository, layout: WeightLayout, build: (weights: Weights) => T): Promise<T> {
    const weights = new Weights(repository.op);
    try {
      if (!(await weights.read(repository, repository.singleFile ?? 'model.safetensors', layout))) {
        const { files, names } = await shardsOf(repository);
        const options = loadOptions(repository, layout, names);
        for (const file of files) {
          if (!(await weights.read(repository, file, layout, options)))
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

  /** Adds a parameter that the file does not hold. It is then claimed like any other. */
  addFresh(name: string, make: () => Tensor): void {
    this.unclaimed.set(name, this.derive([], make));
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

  /** It has a bias if the file has one. */
  linear(name: string, outputs: number, inputs: number): Linear {
    return this.layerOf(this.partsOf(name, outputs, inputs));
  }

  /** Layers with one input, with their outputs side by side. Those of one type become one pass. */
  joined(names: readonly string[], outputs: readonly number[], inputs: number): (x: Tensor) => Tensor {
    const layers = names.map((name, at) => this.partsOf(name, outputs[at], inputs));
    if (layers.length === 1) return this.layerOf(layers[0]);
    if (layers.some(({ weight }) => typeOf(weight) !== typeOf(layers[0].weight))) {
      const apart = layers.map((layer) => this.layerOf(layer));
      return (x) =>
        F.cat(
          apart.map((layer) => layer(x)),
          -1,
        );
    }
    const biasOf = ({ bias }: LinearParts, at: number) => bias ?? this.derive([], () => Tensor.zeros([outputs[at]]));
    const bias = layers.some((layer) => layer.bias) ? (this.joinRows(layers.map(biasOf)) as Tensor) : null;
    return this.layerOf({ weight: this.joinRows(layers.map((layer) => layer.weight)), bias });
  }

  /**
   * A table of words, and the layer from hidden states back to their logits. If they are `tied`, the file may hold
   * either, or both; a head that differs from the table is used.
   */
  wordsAndHead(names: { words: string; head: string }, shape: readonly number[], tied: boolean, biasName?: string) {
    const [wordsName, headName] = [`${names.words}.weight`, `${names.head}.weight`];
    const onlyHead = tied && !this.has(wordsName) && this.has(headName);
    const words = this.matrix(onlyHead ? headName : wordsName, shape);
    if (tied) this.dropIfCopy(headName, words);
    const weight = tied && !this.has(headName) ? words : this.matrix(headName, shape);
    return { words, head: this.layerOf({ weight, bias: this.biasOf(biasName ?? `${names.head}.bias`, shape[0]) }) };
  }

  /** A value that follows from parameters, which stay as they are. A model that does not train computes it once. */
  prepared(compute: () => Tensor): () => Tensor {
    const value = this.derive([], compute);
    return () => value;
  }

  /** The chance of dropout that holds now: `chance` while the model trains, and else 0. */
  dropoutChance(chance = 0): number {
    return this.isTraining ? chance : 0;
  }

  dropout(x: Tensor, chance?: number): Tensor {
    const p = this.dropoutChance(chance);
    return p > 0 ? F.dropout(x, { p }) : x;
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

  private biasOf(name: string, outputs: number): Tensor | null {
    return this.has(name) ? this.tensor(name, [outputs]) : null;
  }

  private partsOf(name: string, outputs: number, inputs: number): LinearParts {
    const weight = this.matrix(`${name}.weight`, [outputs, inputs]);
    return { weight, bias: this.biasOf(`${name}.bias`, weight.shape[0]) };
  }

  private layerOf({ weight, bias }: LinearParts): Linear {
    return (x, { activation, dropout, residual } = {}) => {
      if (!this.dropoutChance(dropout)) return F.linear(x, weight, bias, { activation, residual });
      const dropped = this.dropout(F.linear(x, weight, bias), dropout);
      return residual ? dropped.add(residual) : dropped;
    };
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

  private async read(
    repository: Repository,
    file: string,
    layout: WeightLayout,
    options = loadOptions(repository, layout),
  ): Promise<boolean> {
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
