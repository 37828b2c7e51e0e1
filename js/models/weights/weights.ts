import { type Activation, F, FormatError, QuantizedTensor, scope, Tensor } from '../../index.js';
import type { LoraAdapter, Module } from '../../nn/index.js';
import { joinBytes } from '../../support/bytes.js';
import { show } from '../../support/values.js';
import { haveSameValues, ParkedMatrix } from './copies.js';
import type { Matrix } from './layout.js';
import { type HeldLayer, type Ledger, type LinearParts, partsOf } from './ledger.js';

/** What a linear layer does to its product: an activation, or else dropout and then a residual. */
export interface Epilogue {
  activation?: Activation;
  dropout?: number;
  residual?: Tensor;
}

export type Linear = (x: Tensor, epilogue?: Epilogue) => Tensor;

/** What a trainable model has beside its weights. */
export interface Training {
  module: Module;
  /** The adapter that the model was loaded with. */
  lora?: LoraAdapter;
  /** A setting of the config that would apply in training mode, and is not implemented. */
  unsupported?: string;
}

const typeOf = (matrix: Matrix) => (matrix instanceof Tensor ? matrix.dtype : matrix.format);

/** Owns a model's tensors, and hands them out by name once their shapes are checked. */
export class Weights {
  private readonly unclaimed = new Map<string, Matrix | ParkedMatrix>();
  private readonly owned = new Set<{ delete(): void }>();
  /** The names of the tensors that the model's own files lack. */
  private readonly newNames = new Set<string>();
  /** Tensors of the model's files that an adapter has replaced, though a tied head still uses them. */
  private readonly displaced = new Map<string, Matrix | ParkedMatrix>();
  private isInferring = false;
  /** Only of a trainable model. */
  training?: Training;

  constructor(
    private readonly op: string,
    /** All that has been claimed. */
    readonly ledger: Ledger,
    /** Whether a module or an adapter will need each layer by itself. */
    private readonly isTuned: boolean,
    private readonly isTrainable: boolean,
  ) {}

  /** Deletes `holder` along with the weights. */
  own(holder: { delete(): void }): void {
    this.owned.add(holder);
  }

  /** Adds a tensor of the model's files, to be claimed. */
  addStored(name: string, matrix: Matrix | ParkedMatrix): void {
    this.unclaimed.set(name, matrix);
  }

  /** Puts an adapter's tensor in the place of the stored one. If that `unties` it, a tied head keeps the old values. */
  replace(name: string, tensor: Tensor, unties: boolean): void {
    const old = this.unclaimed.get(name);
    if (old && unties) this.displaced.set(name, old);
    else if (old) this.release(old);
    this.unclaimed.set(name, tensor);
    this.newNames.add(name);
  }

  /** Throws unless every tensor has been claimed. */
  finishClaims(): void {
    if (this.unclaimed.size > 0) {
      const names = show([...this.unclaimed.keys()]);
      throw new FormatError(`${this.op}: the weights have parts that are not supported: ${names}`);
    }
    this.release(...this.displaced.values());
  }

  has(name: string): boolean {
    return this.unclaimed.has(name);
  }

  /** Adds a parameter that the file does not hold. It is then claimed like any other. */
  addFresh(name: string, make: () => Tensor): void {
    this.unclaimed.set(name, this.derive([], make));
    this.newNames.add(name);
  }

  /** Adds a linear layer's parameters as transformers starts them, with `std` from the config's initializer_range. */
  addFreshLinear(name: string, outputs: number, inputs: number, std: number): void {
    this.addFresh(`${name}.weight`, () => Tensor.randn([outputs, inputs], { std }));
    this.addFresh(`${name}.bias`, () => Tensor.zeros([outputs]));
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
    const value = tensor instanceof ParkedMatrix ? this.derive([], () => tensor.rows()) : tensor;
    this.ledger.tensors.set(name, { value, isNew: this.newNames.has(name) });
    return value;
  }

  /** Frees the matrix of this name, if there is one and it has the values of `original`. */
  dropIfCopy(name: string, original: Matrix): void {
    const matrix = this.unclaimed.get(name);
    if (!matrix || !haveSameValues(matrix, original)) return;
    this.unclaimed.delete(name);
    this.release(matrix);
  }

  /** As `matrix`, but always dense. */
  tensor(name: string, shape: readonly number[]): Tensor {
    const stored = this.matrix(name, shape);
    if (stored instanceof Tensor) return stored;
    return (this.ledger.tensors.get(name)!.value = this.derive([stored], () => stored.toDense()));
  }

  /** It has a bias if the file has one. */
  linear(name: string, outputs: number, inputs: number): Linear {
    return this.layerOf(this.claimLayer(name, outputs, inputs));
  }

  /** Layers with one input, with their outputs side by side. Those of one type become one pass. */
  joined(names: readonly string[], outputs: readonly number[], inputs: number): (x: Tensor) => Tensor {
    const layers = names.map((name, at) => this.claimLayer(name, outputs[at], inputs));
    if (layers.length === 1) return this.layerOf(layers[0]);
    if (this.isTuned || layers.some(({ weight }) => typeOf(weight) !== typeOf(layers[0].weight))) {
      const apart = layers.map((layer) => this.layerOf(layer));
      return (x) =>
        F.cat(
          apart.map((layer) => layer(x)),
          -1,
        );
    }
    const biasOf = ({ bias }: LinearParts, at: number) => bias ?? this.derive([], () => Tensor.zeros([outputs[at]]));
    const bias = layers.some((layer) => layer.bias) ? (this.joinRows(layers.map(biasOf)) as Tensor) : null;
    const weight = this.joinRows(layers.map((layer) => layer.weight));
    const { tensors, layers: apart } = this.ledger;
    let start = 0;
    names.forEach((name, at) => {
      const rows: [number, number] = [start, outputs[at]];
      apart.delete(name);
      tensors.set(`${name}.weight`, { value: weight, rows });
      if (layers[at].bias) tensors.set(`${name}.bias`, { value: bias!, rows });
      start += outputs[at];
    });
    return this.layerOf({ weight, bias });
  }

  /**
   * A table of words, and the layer from hidden states back to their logits. If they are `tied`, the file may hold
   * either, or both; a head that differs from the table is used.
   */
  wordsAndHead(names: { words: string; head: string }, shape: readonly number[], tied: boolean, biasName?: string) {
    const [wordsName, headName] = [`${names.words}.weight`, `${names.head}.weight`];
    if (tied) {
      this.moveIfLacking(this.unclaimed, headName, wordsName);
      this.moveIfLacking(this.displaced, wordsName, headName);
    }
    const words = this.matrix(wordsName, shape);
    if (tied) this.dropIfCopy(headName, words);
    const isTied = tied && !this.has(headName);
    if (isTied) this.ledger.tensors.set(headName, { value: words, isTied });
    const weight = isTied ? words : this.matrix(headName, shape);
    const head = { weight, bias: this.biasOf(biasName ?? `${names.head}.bias`, shape[0]) };
    this.ledger.layers.set(names.head, head);
    return { words, head: this.layerOf(head) };
  }

  /** The rows of a table at `ids`, in float32. Its row of padding gets no gradient. */
  lookUp(ids: Tensor, table: Matrix): Tensor {
    return F.embedding(ids, table, this.ledger.paddingRows.get(table)).to('float32');
  }

  /** A value that follows from parameters, which stay as they are. A model that does not train computes it once. */
  prepared(compute: () => Tensor): () => Tensor {
    if (this.isTrainable) return compute;
    const value = this.derive([], compute);
    return () => value;
  }

  /** Runs `compute` without dropout, whatever the mode of the module. */
  inferring<T>(compute: () => T): T {
    const was = this.isInferring;
    this.isInferring = true;
    try {
      return compute();
    } finally {
      this.isInferring = was;
    }
  }

  /** The chance of dropout that holds now: `chance` while the model trains, and else 0. */
  dropoutChance(chance = 0): number {
    if (this.isInferring || !this.training?.module.training) return 0;
    const { unsupported } = this.training;
    if (unsupported)
      throw new FormatError(`forward: the config's ${unsupported} is not supported; train in eval() mode`);
    return chance;
  }

  dropout(x: Tensor, chance?: number): Tensor {
    const p = this.dropoutChance(chance);
    return p > 0 ? F.dropout(x, { p }) : x;
  }

  /** Keeps what `compute` returns, and deletes the tensors that it makes needless. */
  derive<T extends Matrix>(replaced: Matrix[], compute: () => T): T {
    const result = scope(compute);
    this.owned.add(result);
    this.release(...replaced);
    return result;
  }

  delete(): void {
    for (const tensor of this.owned) tensor.delete();
    this.owned.clear();
  }

  private release(...matrices: (Matrix | ParkedMatrix)[]): void {
    for (const matrix of matrices) {
      if (matrix instanceof ParkedMatrix) continue;
      matrix.delete();
      this.owned.delete(matrix);
    }
  }

  private biasOf(name: string, outputs: number): Tensor | null {
    return this.has(name) ? this.tensor(name, [outputs]) : null;
  }

  private moveIfLacking(from: Map<string, Matrix | ParkedMatrix>, name: string, lacking: string): void {
    if (this.has(lacking) || !from.has(name)) return;
    this.unclaimed.set(lacking, from.get(name)!);
    from.delete(name);
  }

  private claimLayer(name: string, outputs: number, inputs: number): HeldLayer {
    const weight = this.matrix(`${name}.weight`, [outputs, inputs]);
    const layer = { weight, bias: this.biasOf(`${name}.bias`, weight.shape[0]) };
    this.ledger.layers.set(name, layer);
    return layer;
  }

  private product(layer: HeldLayer, x: Tensor, { activation, residual }: Epilogue): Tensor {
    const { weight, bias, lowRank } = partsOf(layer);
    if (!lowRank) return F.linear(x, weight, bias, { activation, residual });
    // The factors stay apart from the weight, whose precision may be too coarse for their product.
    return scope(() => {
      const narrowed = F.linear((!this.isInferring && lowRank.drop?.(x)) || x, lowRank.down).mul(lowRank.scale);
      return F.linear(narrowed, lowRank.up, { activation, residual: F.linear(x, weight, bias, { residual }) });
    });
  }

  private layerOf(layer: HeldLayer): Linear {
    return (x, { activation, dropout, residual } = {}) => {
      if (!this.dropoutChance(dropout)) return this.product(layer, x, { activation, residual });
      const dropped = this.dropout(this.product(layer, x, {}), dropout);
      return residual ? dropped.add(residual) : dropped;
    };
  }

  /** Goes by way of JavaScript's memory, so that the result can take the place that its parts leave in the heap. */
  private joinRows(parts: Matrix[]): Matrix {
    const [first] = parts;
    const shape = [parts.reduce((rows, part) => rows + part.shape[0], 0), ...first.shape.slice(1)];
    const type = first instanceof Tensor ? { dtype: first.dtype } : { format: first.format };
    const bytes = joinBytes(parts.map((part) => part.toByteArray()));
    this.release(...parts);
    return this.derive([], () =>
      type.dtype
        ? Tensor.fromByteArray(bytes, { dtype: type.dtype, shape })
        : QuantizedTensor.fromByteArray(bytes, { format: type.format, shape }),
    );
  }
}
