// What a model holds, by the names that it claimed: all that training, adapting and saving need to know of it.
import type { Tensor } from '../../index.js';
import type { Matrix } from './layout.js';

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

export interface Head {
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
  head?: Head;
}

export const partsOf = (layer: HeldLayer): LinearParts => layer.current?.() ?? layer;

/** The name of the module that holds a tensor or another module. */
export const parentOf = (name: string): string => name.replace(/\.?[^.]*$/, '');
