import { startOf, WRONG_DOWNLOADS } from '../support/sources/strangers.js';
import type { ByteReader } from './reader.js';
import type { Format } from './types.js';

export const PICKLE_ADVICE =
  'which can run code and is not read; convert it to safetensors in Python: ' +
  "safetensors.torch.save_file(torch.load(path, weights_only=True), 'model.safetensors')";

// The patterns match a file's first bytes, each written as the character of that code.
/* eslint-disable no-control-regex */
const FORMATS: [RegExp, Format | 'index'][] = [
  // Safetensors has no signature, and its length can spell any other. So it is known first, by its zero high bytes.
  [/^[^]{4}\0{4}\s*\{/, 'safetensors'],
  [/^\x93NUMPY/, 'npy'],
  [/^PK(\x03\x04|\x05\x06)/, 'npz'],
  [/^GGUF/, 'gguf'],
  [/^(\xef\xbb\xbf)?\s*\{\s*["}]/, 'index'],
];

const STRANGERS: [RegExp, string][] = [
  ...WRONG_DOWNLOADS,
  [/^\x80[\x02-\x05]/, `this is a Python pickle (a .pt, .pth, .bin or .pkl file), ${PICKLE_ADVICE}`],
  [/^\x89HDF/, 'this is an HDF5 file (Keras or h5py); export its arrays to npz or safetensors'],
  [/^[^]{4}TFL3/, 'this is a TensorFlow Lite model; export its weights to npz or safetensors'],
  [/^(lmgg|fmgg|tjgg)/, "this is a GGML file from before GGUF; convert it with llama.cpp's tools"],
  [
    /^\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]/,
    "this looks like an ONNX model; run it with OnnxModel.load of 'fourlane/onnx'",
  ],
  [/^[^]{1,8}$/, 'the file is cut short: it is too small to hold any header'],
];
/* eslint-enable no-control-regex */

/** Tells a format by its first bytes, or says what the file is instead. 'index' is the JSON of sharded safetensors. */
export async function detectFormat(reader: ByteReader): Promise<Format | 'index'> {
  const start = startOf(await reader.peek(64));
  const format = FORMATS.find(([pattern]) => pattern.test(start));
  if (format) return format[1];
  const stranger = STRANGERS.find(([pattern]) => pattern.test(start));
  if (stranger) throw reader.refusal(stranger[1]);
  if (start[8] === '{') return 'safetensors';
  throw reader.refusal(
    `this is no safetensors, npy, npz or GGUF file: it starts ${JSON.stringify(start.slice(0, 16))}`,
  );
}
