// Which files hold a model's tensors, and what becomes of each tensor as it arrives.
import { FormatError, QuantizedTensor } from '../../index.js';
import type { LoadOptions } from '../../io/index.js';
import { isString, show } from '../../support/values.js';
import type { Repository } from '../hub/repository.js';
import type { WeightLayout } from './layout.js';
import { mixedFormats } from './mix.js';

/** The shards that a model's index lists, and the names of all their tensors. */
export async function shardsOf(repository: Repository): Promise<{ files: string[]; names: string[] }> {
  const shardOf = (await repository.config('model.safetensors.index.json')).section('weight_map').values;
  const files = [...new Set(Object.values(shardOf))];
  if (files.length > 0 && files.every(isString)) return { files, names: Object.keys(shardOf) };
  throw repository.lacks('model.safetensors', 'a pytorch_model.bin is a pickle, and must be converted to safetensors');
}

/** One set of options serves all the shards of a model, and then needs the `names` of its index. */
export function loadOptions(
  { op, options: { weights, signal } }: Repository,
  layout: WeightLayout,
  names?: string[],
): LoadOptions {
  const format = weights === 'q8_0' || weights === 'q4_0' ? weights : undefined;
  const own = (name: string) => layout.rename(name)!;
  return {
    ...(weights === 'q4' && mixedFormats(layout, signal, names)),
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
