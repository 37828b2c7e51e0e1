import { ArgumentError, SparseTensor } from '../../index.js';
import { utf8 } from '../../support/bytes.js';
import { show } from '../../support/values.js';
import { type Collector, entryOf } from '../collector.js';
import { PICKLE_ADVICE } from '../detect.js';
import type { ByteReader } from '../reader.js';
import type { AnyTensor } from '../types.js';
import { npyParts, readNpyHeader, startsLikeNpy } from './npy.js';
import { SciPyCandidate, sciPyMembers } from './scipy.js';
import { writeZip, zipMembers } from './zip.js';

/** Folders, and what macOS adds when it zips one. */
const isClutter = (name: string) => name.endsWith('/') || name.startsWith('__MACOSX/');

const NO_ARRAY = 'is no npy array, so this zip archive is no npz file; unzip it, and load the file that you need';

export async function readNpz(reader: ByteReader, collector: Collector): Promise<void> {
  const candidate = new SciPyCandidate(reader, collector);
  let stranger: string | undefined;
  for await (const member of zipMembers(reader)) {
    if (/(^|\/)data\.pkl$/.test(member.name)) {
      throw reader.refusal(`this is a PyTorch checkpoint (a .pt, .pth or .bin file), a pickle, ${PICKLE_ADVICE}`);
    }
    if (isClutter(member.name)) continue;
    if (!(await startsLikeNpy(member.content))) {
      // Beside arrays, such a file is not listed, and `names` can pass over it.
      stranger ??= member.name;
      if (collector.wants(member.name)) throw reader.refusal(`member ${show(member.name)} ${NO_ARRAY}`);
      continue;
    }
    const array = await readNpyHeader(member.content, member.name.replace(/\.npy$/, ''));
    collector.declare(reader, entryOf(array));
    if (SciPyCandidate.mayHold(array.name)) {
      if (await candidate.hold(member.content, array)) await member.finish();
    } else if (collector.wants(array.name)) {
      await collector.read(member.content, array);
      await member.finish();
    }
  }
  if (stranger !== undefined && collector.entries.size === 0)
    throw reader.refusal(`member ${show(stranger)} ${NO_ARRAY}`);
  candidate.settle();
}

export function writeNpz(op: string, tensors: Map<string, AnyTensor>): Uint8Array[] {
  const [first] = tensors.values();
  const members =
    tensors.size === 1 && first instanceof SparseTensor
      ? sciPyMembers(op, first)
      : [...tensors].map(([name, tensor]) => [name, npyParts(op, name, tensor)] as const);
  return writeZip(
    members.map(([name, parts]) => {
      if (utf8(name).length > 0xff00 || name.includes('\0') || isClutter(`${name}.npy`)) {
        throw new ArgumentError(`${op}: a zip archive cannot hold the name ${show(name)}; use safetensors`);
      }
      return [`${name}.npy`, parts];
    }),
  );
}
