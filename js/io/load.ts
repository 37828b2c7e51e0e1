import { ArgumentError, InitError, isReady, QuantizedTensor, Tensor, type Optional } from '../index.js';
import { abortSignal, callback, choice, guarded, optionsOf, parseOptions } from '../support/kinds.js';
import type { Origin } from '../support/sources/origin.js';
import { withSource } from '../support/sources/read.js';
import { isArrayOf, isString, show } from '../support/values.js';
import { Collector } from './collector.js';
import { detectFormat } from './detect.js';
import { readGguf } from './formats/gguf.js';
import { readNpy } from './formats/npy.js';
import { readNpz } from './formats/npz.js';
import { readSafetensors } from './formats/safetensors.js';
import { readSharded } from './formats/sharded.js';
import { parseFormatAndOptions } from './options.js';
import { ByteReader } from './reader.js';
import type { Format, Inspection, InspectOptions, Loaded, LoadOptions, Source } from './types.js';

const PARSERS = { safetensors: readSafetensors, npy: readNpy, npz: readNpz, gguf: readGguf };

const LOAD_OPTIONS = optionsOf<LoadOptions>({
  format: choice(...Object.keys(PARSERS)),
  names: guarded(
    'an array of names, or a function',
    (value) => typeof value === 'function' || isArrayOf(value, isString),
  ),
  dtype: choice('float32', 'float64', 'float16', 'bfloat16'),
  quantize: callback,
  transform: callback,
  onProgress: callback,
  signal: abortSignal,
});
const INSPECT_OPTIONS = optionsOf<InspectOptions>({ signal: abortSignal });

const withReader = <T>(
  op: string,
  source: Source,
  { onProgress, signal }: LoadOptions,
  parse: (reader: ByteReader, origin: Origin) => Promise<T>,
): Promise<T> =>
  withSource(op, source, { onProgress, signal }, (origin) =>
    parse(new ByteReader(origin, `${op}: ${origin.name}`), origin),
  );

function collect(op: string, source: Source, options: LoadOptions, collector: Collector): Promise<Format> {
  return withReader(op, source, options, async (reader, origin) => {
    const detected = await detectFormat(reader);
    const format = detected === 'index' ? 'safetensors' : detected;
    if (format !== (options.format ?? format)) throw reader.refusal(`its format is ${format}, not ${options.format}`);
    if (detected !== 'index') {
      await PARSERS[detected](reader, collector);
      return format;
    }
    await readSharded(reader, collector, (file, parse) => {
      if (origin.sibling) return withReader(op, origin.sibling(file), options, parse);
      throw new ArgumentError(
        `${op}: source is the index of a sharded model; pass its path or URL, to find the shards`,
      );
    });
    return format;
  });
}

function checkAllFound({ names }: LoadOptions, { entries }: Collector): void {
  const missing = typeof names === 'object' ? names.filter((name) => !entries.has(name)) : [];
  if (missing.length === 0) return;
  throw new ArgumentError(`load: names lists ${show(missing)}, but the file has only ${show([...entries.keys()])}`);
}

/**
 * Reads a safetensors (sharded ones by their index), npy, npz or GGUF file. The content tells the format.
 * Data streams into the tensors, so the file is never held beside them.
 *
 * @example
 * const file = await load('./model.safetensors', { dtype: 'float32' });
 * console.log(file.tensors['fc.weight'].shape);
 * file.delete();
 */
export async function load(source: Source, ...rest: Optional<Format, LoadOptions>): Promise<Loaded> {
  const options = parseFormatAndOptions('load', LOAD_OPTIONS, rest);
  if (!isReady()) throw new InitError('load: call `await ready()` first');
  const collector = new Collector(options);
  try {
    await collect('load', source, options, collector);
    checkAllFound(options, collector);
  } catch (error) {
    collector.delete();
    throw error;
  }
  const deleteAll = () => collector.delete();
  const loaded: Loaded = {
    tensors: Object.create(null),
    quantized: Object.create(null),
    sparse: Object.create(null),
    metadata: collector.metadata,
    delete: deleteAll,
    [Symbol.dispose]: deleteAll,
  };
  for (const name of collector.entries.keys()) {
    const value = collector.values.get(name);
    if (value instanceof Tensor) loaded.tensors[name] = value;
    else if (value instanceof QuantizedTensor) loaded.quantized[name] = value;
    else if (value) loaded.sparse[name] = value;
  }
  return loaded;
}

/** Lists the tensors and metadata of a file without loading its data. It works before `ready()`. */
export async function inspect(source: Source, options: InspectOptions = {}, ...surplus: never[]): Promise<Inspection> {
  parseOptions('inspect', INSPECT_OPTIONS, options, surplus);
  const collector = new Collector();
  const format = await collect('inspect', source, options, collector);
  return { format, entries: [...collector.entries.values()], metadata: collector.metadata };
}
