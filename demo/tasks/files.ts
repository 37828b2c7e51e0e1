import { Random, scope, Tensor } from 'fourlane';
import { encode, inspect, load } from 'fourlane/io';
import type { Context } from '../common/protocol.js';
import { refuseFile } from './file-problems.js';
import { type Statistics, statisticsOf } from './statistics.js';

export async function listFile(file: File, { signal }: Context) {
  const { format, entries } = await inspect(file, { signal }).catch((error) =>
    refuseFile(error, 'This file cannot be listed'),
  );
  return { format, entries };
}

/** `stored` is how many values a sparse tensor stores. The rest are zeros, and count too. */
export async function describeTensor(
  { file, name }: { file: File; name: string },
  context: Context,
): Promise<Statistics & { stored?: number }> {
  context.progress({ label: 'Reading the tensor' });
  const loaded = await load(file, { names: [name], signal: context.signal }).catch((error) =>
    refuseFile(error, 'This tensor cannot be read'),
  );
  try {
    const sparse = loaded.sparse[name];
    if (!sparse)
      return statisticsOf(scope(() => (loaded.tensors[name] ?? loaded.quantized[name].toDense()).toTypedArray()));
    const values = sparse.getValues();
    const size = sparse.shape.reduce((product, length) => product * length, 1);
    return { ...statisticsOf(values, size - values.length), stored: values.length };
  } finally {
    loaded.delete();
  }
}

/** A file of random numbers, for a visitor who has no weights at hand. */
export async function sampleFile(_: null): Promise<File> {
  const random = new Random(4);
  const tensors = scope(() => ({
    'embedding.weight': Tensor.randn([1000, 64], { std: 0.02, random }),
    'hidden.weight': Tensor.uniform([256, 64], { min: -0.125, max: 0.125, random, dtype: 'float16' }),
    'norm.running_var': Tensor.randn([4096], { std: 0.5, random }).exp(),
    'gate.weight': Tensor.randn([128, 256], { std: 1.5, random }).tanh(),
  }));
  try {
    return new File([new Uint8Array(await encode(tensors))], 'sample.safetensors');
  } finally {
    for (const tensor of Object.values(tensors)) tensor.delete();
  }
}
