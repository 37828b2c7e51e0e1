// Files that are often taken for ONNX.
import { FormatError } from '../../index.js';
import { startOf, WRONG_DOWNLOADS } from '../../support/sources/strangers.js';

/* eslint-disable no-control-regex */
const STRANGERS: [RegExp, string][] = [
  [/^[^]{4}ORTM/, "this is onnxruntime's own .ort format; load the .onnx file that it was made from"],
  [/^[^]{4}TFL3/, 'this is a TensorFlow Lite model; convert it to ONNX'],
  [
    /^[^]{4}\0{4}\s*\{|^GGUF|^\x93NUMPY/,
    "this is a file of tensors, with no graph; read it with load of 'fourlane/io'",
  ],
  ...WRONG_DOWNLOADS,
  [
    /^PK\x03\x04|^\x80[\x02-\x05]/,
    "this is a zip archive or a pickle; unpack it, or if it is PyTorch's, export it to ONNX",
  ],
  [/^(\xef\xbb\xbf)?\s*\{\s*"/, 'this is JSON, not an ONNX model'],
];
/* eslint-enable no-control-regex */

/** Weights may start with any few bytes, so only a long signature tells that these are none. */
const NO_WEIGHTS = /^version https:\/\/git-lfs|^(\xef\xbb\xbf)?\s*<(!doctype |html[ >]|\?xml )/i;

/** Throws if the first bytes show that this is no model. */
export function refuseStranger(label: string, bytes: Uint8Array): void {
  const start = startOf(bytes);
  const stranger = STRANGERS.find(([pattern]) => pattern.test(start));
  if (stranger) throw new FormatError(`${label}: ${stranger[1]}`);
}

/** Throws if the first bytes show that this is no external data. */
export function refuseStrangeData(label: string, bytes: Uint8Array): void {
  if (NO_WEIGHTS.test(startOf(bytes))) refuseStranger(label, bytes);
}
