import { ArgumentError, F, Tensor } from '../../index.js';
import type { Indices, Optional } from '../../index.js';
import { dtypeOption, integer, kind, positiveInteger, randomOption, requireAlive, signature } from '../arguments.js';
import { building } from '../layer.js';
import type { InitOptions } from '../layer.js';
import { Module } from '../module.js';
import { label } from '../printing.js';

/** The options of `Embedding`. */
export interface EmbeddingOptions extends InitOptions {
  /** A row that starts as zeros and gets no gradient. */
  paddingIdx?: number;
}

// F.embedding knows what indices may be.
const parseIndices = signature('forward', [kind((value) => value)('indices')], []);

/** A table of vectors, looked up by index. */
export class Embedding extends Module {
  /** [numEmbeddings, embeddingDim], borrowed. */
  readonly weight: Tensor;
  readonly #paddingIdx: number | undefined;

  /** Draws the table from the standard normal distribution. */
  constructor(numEmbeddings: number, embeddingDim: number, ...rest: Optional<number, EmbeddingOptions>) {
    const [rows, , paddingIdx, dtype, random] = signature(
      'Embedding',
      [positiveInteger('numEmbeddings'), positiveInteger('embeddingDim')],
      [integer('paddingIdx'), dtypeOption, randomOption],
    )([numEmbeddings, embeddingDim, ...rest]);
    if (paddingIdx !== undefined && (paddingIdx < -rows || paddingIdx >= rows)) {
      throw new ArgumentError(`Embedding: paddingIdx ${paddingIdx} is out of range for ${rows} rows`);
    }
    super();
    this.#paddingIdx = paddingIdx;
    label(this, { Embedding }, { padding_idx: paddingIdx && (paddingIdx + rows) % rows }, [rows, embeddingDim]);
    this.weight = building(this, () => {
      const table = Tensor.randn([rows, embeddingDim], { dtype, random });
      return this.addParameter('weight', paddingIdx === undefined ? table : table.set([paddingIdx], 0));
    });
  }

  /** The rows at `indices`, in the shape of `indices` with one more axis. */
  override forward(indices: Indices, ...surplus: []): Tensor {
    parseIndices([indices, ...surplus]);
    requireAlive('forward', this, 'the module');
    return F.embedding(indices, this.weight, this.#paddingIdx);
  }
}
