// What a family's file provides: it maps a model's settings and names onto the blocks that all families share.
import type { Config } from '../config.js';
import type { ProcessorName } from '../images/processors.js';
import type { DecoderSpec } from '../networks/decoder.js';
import type { EncoderSpec } from '../networks/encoder.js';
import type { PatchSpec } from '../networks/patches.js';

/** The header of a GGUF file. */
export interface GgufHeader {
  metadata: Config;
  /** The key under which this architecture keeps a setting: 'block_count' gives 'llama.block_count'. */
  key(setting: string): string;
  /** Of the file's tensors, by name. */
  shapes: Map<string, readonly number[]>;
}

export interface Family<Spec> {
  /** Reads transformers' config.json. */
  fromConfig(config: Config): Spec;
}

export interface VisionFamily {
  /** What a model with a head puts before the names of the others. */
  prefix: string;
  /** The image processor that transformers takes where the model's files name none. */
  processor: ProcessorName;
  fromConfig(config: Config): PatchSpec;
}

export type EncoderFamily = Family<EncoderSpec>;

export interface DecoderFamily extends Family<DecoderSpec> {
  /** Its `general.architecture` in GGUF, which is not always its `model_type`. */
  architecture: string;
  fromGguf(header: GgufHeader): DecoderSpec;
}
