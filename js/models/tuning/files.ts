// The files of a model or an adapter, in memory.
import { noGrad, scope, type Tensor } from '../../index.js';
import { dataViewOf, joinBytes, utf8 } from '../../support/bytes.js';

/** @internal The parts of each file, by its name. One without parts must not be in the folder. */
export type Files = Map<string, Uint8Array[] | undefined>;

/** The bytes of each file, by its path within the folder. */
export type EncodedFiles = Record<string, Uint8Array<ArrayBuffer>>;

/** @internal */
export const encodedFiles = (files: Files): EncodedFiles =>
  Object.fromEntries([...files].flatMap(([name, parts]) => (parts ? [[name, joinBytes(parts)]] : [])));

/**
 * Turns each float of a JSON text into a marked string, which `jsonFile` writes back as it was. JavaScript would make
 * 1 of 1.0, and transformers refuses an integer where it expects a float.
 * @internal
 */
export const markFloats = (json: string): string =>
  json.replace(/"(?:\\.|[^"\\])*"|(-?\d+[.e][\d.e+-]+)/gi, (match, float) => (float ? `"\\u0000${float}"` : match));

/** @internal */
export const jsonFile = (values: object): Uint8Array[] => [
  utf8(`${JSON.stringify(values, null, 2).replace(/"\\u0000([\d.e+-]+)"/gi, '$1')}\n`),
];

/**
 * Unlike `encode` of fourlane/io, this makes its float32 tensors one at a time. A quantized model would otherwise have
 * to be dense all at once, in a heap that never shrinks.
 * @internal
 */
export function safetensorsFile(tensors: (readonly [name: string, make: () => Tensor])[], metadata = {}): Uint8Array[] {
  const header: Record<string, object> = { __metadata__: { format: 'pt', ...metadata } };
  let end = 0;
  const contents = tensors.map(([name, make]) =>
    scope(() => {
      const tensor = noGrad(make);
      const bytes = tensor.toByteArray();
      header[name] = { dtype: 'F32', shape: tensor.shape, data_offsets: [end, (end += bytes.length)] };
      return bytes;
    }),
  );
  const text = utf8(JSON.stringify(header));
  const padding = utf8(' '.repeat(-text.length & 7));
  const length = new Uint8Array(8);
  dataViewOf(length).setUint32(0, text.length + padding.length, true);
  return [length, text, padding, ...contents];
}
