import { ArgumentError, F, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional, Random } from '../../index.js';
import {
  dtypeOption,
  flag,
  fraction,
  guarded,
  positiveInteger,
  randomOption,
  requireAlive,
  show,
  signature,
  tensor,
} from '../arguments.js';
import { addFilled, building, uniformByFanIn } from '../layer.js';
import type { InitOptions } from '../layer.js';
import { Module } from '../module.js';
import { label, rename } from '../printing.js';
import { Linear } from './linear.js';

/** The options of `MultiheadAttention`. */
export interface MultiheadAttentionOptions extends InitOptions {
  /** The chance that an attention weight is dropped in training mode. Default: 0. */
  dropout?: number;
  /** Whether the projections add a bias. Default: true. */
  bias?: boolean;
  /** The size of a key. Default: `embedDim`. */
  kdim?: number;
  /** The size of a value. Default: `embedDim`. */
  vdim?: number;
  /** Inputs are always batch-first. */
  batchFirst?: true;
}

/** Which keys each query may attend to. */
export interface AttentionMasks {
  /** Broadcasts to [batch, heads, queries, keys]. In a bool mask true means attend; a float one is added. */
  mask?: Tensor | null;
  /** Hides later keys, aligning the last query with the last key. Default: false. */
  causal?: boolean;
}

const parseInputs = signature(
  'forward',
  [tensor('query'), tensor('key'), tensor('value')],
  [tensor('mask'), flag('causal', false)],
);

/** Projects queries, keys and values, attends with each head, and projects the result. */
export class MultiheadAttention extends Module {
  /** The three input weights, stacked; borrowed. It is null if `kdim` or `vdim` keeps them apart. */
  readonly inProjWeight: Tensor | null;
  /** The three input biases, one after another; borrowed. */
  readonly inProjBias: Tensor | null;
  /** The output projection, borrowed. */
  readonly outProj: Linear;
  readonly #separateWeights: Tensor[];
  readonly #heads: number;
  readonly #dropout: { p: number; random?: Random };

  constructor(embedDim: number, numHeads: number, ...rest: Optional<number, MultiheadAttentionOptions>) {
    const [size, heads, p, hasBias, kdim = size, vdim = size, dtype, random] = signature(
      'MultiheadAttention',
      [positiveInteger('embedDim'), positiveInteger('numHeads')],
      [
        fraction('dropout', 0),
        flag('bias', true),
        positiveInteger('kdim'),
        positiveInteger('vdim'),
        dtypeOption,
        randomOption,
        guarded('true', (value) => value === true)('batchFirst'),
      ],
    )([embedDim, numHeads, ...rest]);
    if (size % heads !== 0)
      throw new ArgumentError(`MultiheadAttention: ${heads} heads do not divide embedDim ${size}`);
    super();
    // Xavier's bound, √(6 / (rows + columns)).
    const draw = (name: string, rows: number, columns: number) =>
      building(this, () =>
        this.addParameter(name, uniformByFanIn([rows, columns], (rows + columns) / 6, { dtype, random })),
      );
    const isStacked = kdim === size && vdim === size;
    this.inProjWeight = isStacked ? draw('in_proj_weight', 3 * size, size) : null;
    this.#separateWeights = isStacked ? [] : [size, kdim, vdim].map((n, i) => draw(`${'qkv'[i]}_proj_weight`, size, n));
    this.inProjBias = hasBias ? addFilled(this, 'in_proj_bias', [3 * size], 0, dtype) : null;
    this.outProj = building(this, () => {
      const weight = uniformByFanIn([size, size], size, { dtype, random });
      return this.addModule('out_proj', Linear.from(weight, hasBias ? Tensor.zeros([size], dtype) : null));
    });
    label(this, { MultiheadAttention });
    rename(this.outProj, 'NonDynamicallyQuantizableLinear');
    this.#heads = heads;
    this.#dropout = { p, random };
  }

  /** Takes [batch, tokens, size] or [tokens, size], and returns the query's shape. */
  override forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    ...rest: Optional<Tensor | null, AttentionMasks>
  ): Tensor {
    const [, , , mask, causal] = parseInputs([query, key, value, ...rest]);
    requireAlive('forward', this, 'the module');
    const inputs = [query, key, value];
    if (query.ndim < 2 || inputs.some(({ ndim }) => ndim !== query.ndim)) {
      const shapes = inputs.map(({ shape }) => show(shape)).join(', ');
      throw new ShapeError(`MultiheadAttention: query, key and value must be [batch, tokens, size], not ${shapes}`);
    }
    return scope(() => {
      const [q, k, v] = this.#project(inputs).map((rows) => this.#splitHeads(rows));
      return this.outProj.forward(this.#attend(q, k, v, { mask, causal }).transpose(-3, -2).flatten(-2));
    });
  }

  #project(inputs: Tensor[]): Tensor[] {
    if (this.inProjWeight && inputs.every((input) => input === inputs[0])) {
      return F.linear(inputs[0], this.inProjWeight, this.inProjBias).chunk(3, -1);
    }
    const weights = this.inProjWeight?.chunk(3) ?? this.#separateWeights;
    const biases = this.inProjBias?.chunk(3);
    return inputs.map((input, index) => F.linear(input, weights[index], biases?.[index]));
  }

  #splitHeads(rows: Tensor): Tensor {
    return rows.reshape([...rows.shape.slice(0, -1), this.#heads, rows.shape.at(-1)! / this.#heads]).transpose(-3, -2);
  }

  #attend(q: Tensor, k: Tensor, v: Tensor, masks: AttentionMasks): Tensor {
    const { p, random } = this.#dropout;
    return F.scaledDotProductAttention(q, k, v, { ...masks, dropoutP: this.training ? p : 0, random });
  }
}
