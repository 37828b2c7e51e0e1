// Which files hold a model's tensors, and what becomes of each tensor as it arrives.
import { FormatError, QuantizedTensor, Tensor } from '../../index.js';
import type { LoadOptions } from '../../io/index.js';
import { isString, show } from '../../support/values.js';
import type { Repository } from '../hub/repository.js';
import { ParkedMatrix } from './copies.js';
import type { WeightLayout } from './layout.js';
import { mixedFormats } from './mix.js';
import type { Weights } from './weights.js';

/** The shards that a model's index lists, and the names of all their tensors. */
async function shardsOf(repository: Repository): Promise<{ files: string[]; names: string[] }> {
  const shardOf = (await repository.config('model.safetensors.index.json')).section('weight_map').values;
  const files = [...new Set(Object.values(shardOf))];
  if (files.length > 0 && files.every(isString)) return { files, names: Object.keys(shardOf) };
  throw repository.lacks('model.safetensors', 'a pytorch_model.bin is a pickle, and must be converted to safetensors');
}

/** One set of options serves all the shards of a model, and then needs the `names` of its index. */
function loadOptions(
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

/** Gives false if there is no such file. */
async function readFile(
  weights: Weights,
  repository: Repository,
  file: string,
  options: LoadOptions,
): Promise<boolean> {
  const { layout } = weights.ledger;
  let parked: ParkedMatrix | undefined;
  const loaded = await repository.load(file, {
    ...options,
    transform(name, stored) {
      const read = options.transform!(name, stored);
      if (!(read instanceof Tensor)) return read;
      const tensor = repository.options.trainable ? read.to('float32') : read;
      if (layout.rename(name) !== layout.likelyCopy || tensor.ndim !== 2) return tensor;
      // The tensors that follow take its place in the heap.
      parked = new ParkedMatrix(tensor);
      return Tensor.zeros([0]);
    },
  });
  if (!loaded) return false;
  weights.own(loaded);
  for (const [stored, tensor] of [...Object.entries(loaded.tensors), ...Object.entries(loaded.quantized)]) {
    const name = layout.rename(stored)!;
    const inItsPlace = name === layout.likelyCopy ? parked : undefined;
    if (inItsPlace) tensor.delete();
    weights.addStored(name, inItsPlace ?? tensor);
  }
  return true;
}

/** Adds all of a model's stored tensors to `weights`, from its one file or from its shards. */
export async function readStored(weights: Weights, repository: Repository): Promise<void> {
  const { layout } = weights.ledger;
  const whole = repository.singleFile ?? 'model.safetensors';
  if (await readFile(weights, repository, whole, loadOptions(repository, layout))) return;
  const { files, names } = await shardsOf(repository);
  const options = loadOptions(repository, layout, names);
  for (const file of files) {
    if (!(await readFile(weights, repository, file, options)))
      throw repository.lacks(file, 'its index names that shard');
  }
}
