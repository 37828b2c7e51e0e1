// What a model holds, by the names that it claimed: all that training, adapting and saving need to know of it.
import type { Tensor } from '../../index.js';
import { textOf } from '../../support/bytes.js';
import { parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { Matrix, WeightLayout } from './layout.js';

/** A LoRA adapter's two factors. `scale` times their product is added to the layer's weight. */
export interface LowRank {
  down: Tensor;
  up: Tensor;
  scale: number;
  /** Applies the dropout of their input that holds now. */
  drop?(input: Tensor): Tensor;
}

export interface LinearParts {
  weight: Matrix;
  bias: Tensor | null;
  lowRank?: LowRank;
}

export interface HeldLayer extends LinearParts {
  /** The parts as they are now, where a module may change them. */
  current?(): LinearParts;
}

export interface HeldTensor {
  value: Matrix;
  /** Its first row and its count of rows, if it was joined with others into `value`. */
  rows?: [start: number, count: number];
  /** Whether it is only a second name for another's value. */
  isTied?: boolean;
  /** Whether it was drawn or came with an adapter, and so is not in the model's own files. */
  isNew?: boolean;
}

export interface NamedHead {
  /** What follows 'For' in the name of transformers' class. */
  kind: string;
  labels?: readonly string[];
  /** The config's `problem_type`, unless that was of another head. */
  problemType?: string;
}

export class Ledger {
  readonly tensors = new Map<string, HeldTensor>();
  /** The linear layers that were not joined, without `.weight`. */
  readonly layers = new Map<string, HeldLayer>();
  /** The row of a table that gets no gradient. */
  readonly paddingRows = new Map<Matrix, number>();
  /** A model that has a head names it here. */
  head?: NamedHead;
  /** The small files that the load asked for. One that was not there has no bytes. */
  readonly files: Repository['smallFiles'];
  /** The hub's id or the path that it was loaded from. */
  readonly source: string | undefined;

  constructor(
    repository: Repository,
    readonly layout: WeightLayout,
  ) {
    this.files = repository.smallFiles;
    this.source = repository.name;
  }

  /** A copy of config.json, which a model from GGUF lacks. */
  config(prepare: (json: string) => string = String): Record<string, unknown> {
    const bytes = this.files.get('config.json');
    return bytes ? (parseJson('', prepare(textOf(bytes))) as Record<string, unknown>) : {};
  }
}

export const partsOf = (layer: HeldLayer): LinearParts => layer.current?.() ?? layer;

/** The name of the module that holds a tensor or another module. */
export const parentOf = (name: string): string => name.replace(/\.?[^.]*$/, '');
