import { ArgumentError, DeletedError, type Optional } from '../index.js';
import { joinBytes } from '../support/bytes.js';
import { choice, guarded, optionsOf, parseOptions, refuse, text } from '../support/kinds.js';
import { isPlainObject, isString, keysOf, show, tagOf } from '../support/values.js';
import { isAnyTensor } from './collector.js';
import { writeNpy } from './formats/npy.js';
import { writeNpz } from './formats/npz.js';
import { writeSafetensors } from './formats/safetensors.js';
import { parseFormatAndOptions } from './options.js';
import { withinMemory } from './read-array.js';
import { replaceFile } from './replace.web.js';
import type { AnyTensor, EncodeOptions, NamedTensors, SaveOptions } from './types.js';

const WRITERS = { safetensors: writeSafetensors, npy: writeNpy, npz: writeNpz };

const METADATA = guarded(
  'an object of strings (JSON.stringify other values)',
  (value) => isPlainObject(value) && Object.values(value).every(isString),
);
const ENCODE_OPTIONS = optionsOf<EncodeOptions>({ format: choice(...Object.keys(WRITERS)), metadata: METADATA });
const SAVE_OPTIONS = optionsOf<SaveOptions>({ metadata: METADATA });

function namedTensors(op: string, tensors: unknown): Map<string, AnyTensor> {
  const named = isAnyTensor(tensors) ? { array: tensors } : tensors;
  if (!isPlainObject(named) && tagOf(named) !== 'Map') {
    refuse(named, op, 'tensors', 'a tensor, or tensors by name in an object or a Map');
  }
  const map = new Map(isPlainObject(named) ? Object.entries(named) : (named as Map<string, unknown>));
  for (const [name, value] of map) {
    text.parse(name, op, 'a name in tensors');
    if (!isAnyTensor(value)) refuse(value, op, `tensors[${show(name)}]`, 'a tensor');
    if (value.isDeleted()) throw new DeletedError(`${op}: tensors[${show(name)}] has been deleted`);
  }
  return map as Map<string, AnyTensor>;
}

/** Copies everything out at once, so that a training step during a slow write cannot tear a checkpoint. */
function serialize(op: string, tensors: unknown, { format = 'safetensors', metadata = {} }: EncodeOptions) {
  if (format !== 'safetensors' && Object.keys(metadata).length > 0) {
    throw new ArgumentError(`${op}: ${format} has no room for metadata; use safetensors`);
  }
  return withinMemory(op, () => WRITERS[format](op, namedTensors(op, tensors), metadata));
}

/**
 * The bytes of a safetensors, npy or npz file. Safetensors takes sparse, quantized and packed tensors too;
 * npz takes dense tensors, or one sparse tensor in SciPy's layout.
 */
export async function encode(
  tensors: NamedTensors,
  ...rest: Optional<EncodeOptions['format'], EncodeOptions>
): Promise<Uint8Array<ArrayBuffer>> {
  const options = parseFormatAndOptions('encode', ENCODE_OPTIONS, rest);
  return withinMemory('encode', () => joinBytes(serialize('encode', tensors, options)));
}

/**
 * Writes a file in Node, in the format that its extension names. The tensors are read before this returns its promise.
 * If the write fails or is interrupted, an older file of that name stays whole. Saves are written in the order of
 * their calls, so the last one wins.
 */
export async function save(
  path: string | URL,
  tensors: NamedTensors,
  options: SaveOptions = {},
  ...surplus: never[]
): Promise<void> {
  if (!isString(path) && tagOf(path) !== 'URL') refuse(path, 'save', 'path', 'a string or a file: URL');
  parseOptions('save', SAVE_OPTIONS, options, surplus);
  const name = isString(path) ? path : path.pathname;
  const format = keysOf(WRITERS).find((key) => name.toLowerCase().endsWith(`.${key}`));
  if (!format) throw new ArgumentError(`save: path must end in .safetensors, .npy or .npz, not ${show(name)}`);
  await replaceFile(path, serialize('save', tensors, { ...options, format }));
}
