// `weights: 'q4'`: plans a format for each matrix, and encodes its rows as they arrive.
import { ENCODER_OF, type EncoderOptions, type Listed } from '../../support/row-encoder.js';
import { encodeBlocks } from '../quantization/blocks.js';
import { ColumnImportance } from '../quantization/importance.js';
import { FormatPlan, type PlannedMatrix } from '../quantization/plan.js';
import { pause } from '../turns.js';
import type { WeightLayout } from './layout.js';

/** Options for loading all of a model's files. A model in shards gives `storedNames`, those of its index. */
export function mixedFormats(layout: WeightLayout, signal?: AbortSignal, storedNames?: string[]): EncoderOptions {
  let plan: FormatPlan | undefined;
  let plannedFile: unknown;
  let matrices = new Map<string, PlannedMatrix>();

  function planFile(listed: ReadonlyMap<string, Listed>): void {
    const names = (storedNames ?? [...listed.keys()]).flatMap((stored) => layout.rename(stored) ?? []);
    plan ??= new FormatPlan(names, layout.likelyCopy);
    plannedFile = listed;
    matrices = new Map();
    for (const [stored, { shape, nbytes }] of listed) {
      const name = layout.rename(stored);
      if (name === undefined || shape.length !== 2 || nbytes === 0 || layout.staysFloat?.(name)) continue;
      const [rows, columns] = layout.isTransposed?.(name) ? [shape[1], shape[0]] : shape;
      if (columns % 32 === 0) matrices.set(stored, { name, rows, columns, storedBytes: nbytes });
    }
    plan.add([...matrices.values()]);
  }

  return {
    [ENCODER_OF](stored, listed) {
      if (listed !== plannedFile) planFile(listed);
      const matrix = matrices.get(stored);
      const format = matrix && plan!.formatOf(matrix.name);
      if (!format) return undefined;
      let importance: ColumnImportance | undefined;
      return {
        format,
        transposed: layout.isTransposed?.(matrix.name) ?? false,
        encode(rows) {
          // Made only now that the file has shown a whole row, and not on its header's word.
          importance ??= new ColumnImportance(matrix.columns);
          return encodeBlocks(rows, importance.update(rows), format);
        },
        pause: () => pause(signal),
      };
    },
  };
}
