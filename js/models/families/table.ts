// Every family, by its `model_type`. Each kind has a table to itself, so that a page downloads only those it can load.
import { choice, count } from '../../support/kinds.js';
import type { Config } from '../config.js';
import type { DecoderSpec } from '../networks/decoder.js';
import type { Seq2SeqSpec } from '../networks/seq2seq.js';
import { bert } from './bert.js';
import { dinov2 } from './dinov2.js';
import { distilbert } from './distilbert.js';
import type { DecoderFamily, EncoderFamily, Family, GgufHeader, VisionFamily } from './family.js';
import { gemma3 } from './gemma3.js';
import { gpt2 } from './gpt2.js';
import { llama } from './llama.js';
import { mpnet } from './mpnet.js';
import { qwen2 } from './qwen2.js';
import { qwen3 } from './qwen3.js';
import { roberta } from './roberta.js';
import { t5 } from './t5.js';
import { vit } from './vit.js';

export const DECODERS: Record<string, DecoderFamily> = { gpt2, llama, qwen2, qwen3, gemma3_text: gemma3 };
export const ENCODERS: Record<string, EncoderFamily> = { bert, distilbert, roberta, 'xlm-roberta': roberta, mpnet };
export const VISION_TRANSFORMERS: Record<string, VisionFamily> = { vit, dinov2 };
export const SEQ2SEQ: Record<string, Family<Seq2SeqSpec>> = { t5 };

/** The family that a config.json names. */
export function familyOf<Family>(table: Record<string, Family>, config: Config): Family {
  const type = config.get('model_type', choice(...Object.keys(table)));
  config.expect({ quantization_config: null, auto_map: null });
  return table[type];
}

export function decoderFromGguf(metadata: Config, shapes: GgufHeader['shapes']): DecoderSpec {
  const families = Object.values(DECODERS);
  const architectures = families.map((family) => family.architecture);
  const architecture = metadata.get('general.architecture', choice(...architectures));
  // The tool that joins the parts writes a count of 0.
  if (metadata.get('split.count', count, 1) > 1)
    throw metadata.unsupported('split.count', 'join the parts with llama-gguf-split --merge');
  const key = (setting: string) => `${architecture}.${setting}`;
  return families[architectures.indexOf(architecture)].fromGguf({ metadata, key, shapes });
}
