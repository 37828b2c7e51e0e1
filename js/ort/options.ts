// The options of a session that have a meaning here. docs/onnxruntime.md lists those that only tune onnxruntime.
import type { FileType, InferenceSession } from 'onnxruntime-common';
import { ArgumentError } from '../index.js';
import { refuse } from '../support/kinds.js';
import { isCount, isRecord, isString, show } from '../support/values.js';

const OP = 'InferenceSession.create';

export const NO_PROFILER = 'there is no profiler here; OnnxModel of fourlane/onnx has profile()';

/** To onnxruntime 'models/small/model.onnx' is a relative address, and never a file on the hub. */
export const sourceOf = <Source>(source: Source): Source | string =>
  isString(source) && /^[\w-][^:]*$/.test(source) ? `./${source}` : source;

function parseExternalData(files: unknown): Record<string, FileType> | undefined {
  if (files == null) return undefined;
  const expected = 'an array of paths or of { path, data }';
  if (!Array.isArray(files)) refuse(files, OP, 'externalData', expected);
  const entries = files.map((file) => {
    const { path, data } = isString(file) ? { path: file, data: file } : Object(file);
    if (!isString(path) || data == null) refuse(file, OP, 'externalData', expected);
    return [path, sourceOf(data)];
  });
  return Object.fromEntries(entries);
}

function parseSizes(overrides: unknown): Map<string, number> {
  if (overrides == null) return new Map();
  if (!isRecord(overrides) || !Object.values(overrides).every(isCount)) {
    refuse(overrides, OP, 'freeDimensionOverrides', 'an object of whole numbers from 0');
  }
  return new Map(Object.entries(overrides as Record<string, number>));
}

function refuseAbsent({
  preferredOutputLocation,
  optimizedModelFilePath,
  enableProfiling,
}: InferenceSession.SessionOptions) {
  const locations = isString(preferredOutputLocation)
    ? [preferredOutputLocation]
    : Object.values(preferredOutputLocation ?? {});
  const elsewhere = locations.find((location) => location !== 'cpu' && location !== 'cpu-pinned');
  if (elsewhere) throw new ArgumentError(`${OP}: preferredOutputLocation must be 'cpu', not ${show(elsewhere)}`);
  if (optimizedModelFilePath) throw new ArgumentError(`${OP}: optimizedModelFilePath is set, but no model is written`);
  if (enableProfiling) throw new ArgumentError(`${OP}: enableProfiling is set, but ${NO_PROFILER}`);
}

/** Like onnxruntime, it passes over keys that it does not know. `sizes` holds the named sizes that the caller fixes. */
export function parseSessionOptions(options: InferenceSession.SessionOptions) {
  refuseAbsent(options);
  return { externalData: parseExternalData(options.externalData), sizes: parseSizes(options.freeDimensionOverrides) };
}
