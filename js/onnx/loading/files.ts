// From a source to a checked model that has all its bytes.
import { ArgumentError, FormatError } from '../../index.js';
import { staysInFolder } from '../../support/addresses.js';
import type { HubOptions } from '../../support/hub/options.js';
import type { Origin } from '../../support/sources/origin.js';
import type { Source } from '../../support/sources/types.js';
import { isString, show } from '../../support/values.js';
import { checkModel } from '../compile.js';
import { type Decoded, decodeModel } from '../format/decode.js';
import { refuseStrangeData, refuseStranger } from '../format/strangers.js';
import type { Stored } from '../graph.js';
import { HubFolder } from './hub.js';
import { linksOutside } from './links.web.js';
import { type FileKind, readFile } from './whole.js';

/** Protocol Buffers allows no larger message. */
const MOST_MODEL_BYTES = 2 ** 31 - 1;

const MODEL_FILE: FileKind<{ label: string; decoded: Decoded; origin: Origin }> = {
  mostBytes: MOST_MODEL_BYTES,
  checkStart(label, start, size = 0) {
    refuseStranger(label, start);
    if (size > MOST_MODEL_BYTES) throw new FormatError(`${label} is over 2 GiB, which no ONNX file can be`);
  },
  parse: (label, bytes, origin) => ({ label, decoded: decodeModel(label, bytes), origin }),
};

/** A file of external data. Reading it gives `tensors` their bytes. */
function dataFile(tensors: Stored[]): FileKind<void> {
  const needed = tensors.reduce((end, { external }) => Math.max(end, external!.offset + external!.length), 0);
  return {
    mostBytes: needed,
    checkStart(label, start, size = needed) {
      refuseStrangeData(label, start);
      if (size >= needed) return;
      throw new FormatError(
        `${label} is cut short or not this model's: it has ${size} bytes, and the model reads ${needed}`,
      );
    },
    parse(_, bytes) {
      for (const tensor of tensors) {
        const { offset, length } = tensor.external!;
        tensor.bytes = bytes.subarray(offset, offset + length);
      }
    },
  };
}

const plainName = (file: string) => file.replace(/^(\.\/)+/, '');

function byFile(external: Stored[]): Map<string, Stored[]> {
  const files = new Map<string, Stored[]>();
  for (const tensor of external) {
    const file = plainName(tensor.external!.file);
    if (!files.has(file)) files.set(file, []);
    files.get(file)!.push(tensor);
  }
  return files;
}

/** The tensors' bytes may be views of the caller's. */
export async function readModel(
  op: string,
  source: Source,
  options: HubOptions & { externalData?: Record<string, Source> },
): Promise<Decoded> {
  const { signal, onProgress, token, externalData = {} } = options;
  const hub = await HubFolder.open(op, source, options);
  const { label, decoded, origin } = await (hub?.read(hub.modelFile, MODEL_FILE) ??
    readFile(op, source, { signal, onProgress, token }, MODEL_FILE));
  checkModel(label, decoded);

  const given = new Map(Object.entries(externalData).map(([file, data]) => [plainName(file), data]));
  const readerOf = async (file: string, kind: FileKind<void>) => {
    const outside = () => new FormatError(`${label} has data in ${show(file)}, which is outside its folder`);
    if (given.has(file)) return () => readFile(op, given.get(file)!, { signal, onProgress, name: file }, kind);
    if (!staysInFolder(file)) throw outside();
    if (hub) return () => hub.read(file, kind);
    // A data: or blob: URL has no folder.
    const beside = /^a (data|blob): URL$/.test(origin.name) ? undefined : origin.sibling?.(file);
    if (!beside) {
      throw new ArgumentError(
        `${label} has data in ${show(file)}; pass that in externalData, or the model's path or URL`,
      );
    }
    if (isString(beside) && (await linksOutside(origin.name, beside))) throw outside();
    return () => readFile(op, beside, { signal, onProgress, token }, kind);
  };
  // Every name is checked before any file is read.
  const readers = [];
  for (const [file, tensors] of byFile(decoded.external)) readers.push(await readerOf(file, dataFile(tensors)));
  for (const read of readers) await read();
  await hub?.finish();
  return decoded;
}
