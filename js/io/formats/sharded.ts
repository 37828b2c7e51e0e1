import { staysInFolder } from '../../support/addresses.js';
import { isRecord, isString, show } from '../../support/values.js';
import type { Collector } from '../collector.js';
import { detectFormat } from '../detect.js';
import { LIMITS } from '../limits.js';
import type { ByteReader } from '../reader.js';
import { parseJsonObject } from './json.js';
import { readSafetensors } from './safetensors.js';

type OpenShard = (file: string, parse: (shard: ByteReader) => Promise<void>) => Promise<void>;

/** Reads the shards that a `*.index.json` names, but only those that hold a wanted tensor. */
export async function readSharded(reader: ByteReader, collector: Collector, openShard: OpenShard): Promise<void> {
  const oversized = (reader.remaining ?? 0) > LIMITS.headerBytes;
  const bytes = oversized ? undefined : await reader.peek(LIMITS.headerBytes + 1);
  if (!bytes || bytes.length > LIMITS.headerBytes) {
    throw reader.refusal(`this JSON file exceeds the limit of ${LIMITS.headerBytes} bytes for an index of shards`);
  }
  const { weight_map: shardOf, metadata } = parseJsonObject(reader, bytes, 'the index');
  if (!isRecord(shardOf)) {
    throw reader.refusal('this is a JSON file, and no index of safetensors shards: it has no weight_map');
  }

  const namesIn = new Map<string, Set<string>>();
  for (const [name, file] of Object.entries(shardOf)) {
    if (!isString(file) || !staysInFolder(file)) {
      throw reader.refusal(`tensor ${show(name)} is mapped to ${show(file)}, which is no file in the index's folder`);
    }
    if (!collector.loads || collector.wants(name)) namesIn.set(file, (namesIn.get(file) ?? new Set()).add(name));
  }
  for (const [file, names] of namesIn) {
    await openShard(file, async (shard) => {
      if ((await detectFormat(shard)) !== 'safetensors') throw shard.refusal('a shard must be a safetensors file');
      await readSafetensors(shard, collector, (name) => names.has(name));
      const missing = [...names].filter((name) => !collector.entries.has(name));
      if (missing.length > 0) throw shard.refusal(`it lacks ${show(missing)}, which the index places there`);
    });
  }
  if (isRecord(metadata)) Object.assign(collector.metadata, metadata);
}
