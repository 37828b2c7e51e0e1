// What transformers calls a model and its parts.
import type { Ledger } from '../weights/ledger.js';

interface Naming {
  /** The start of the names of its classes. */
  stem: string;
  /** Stands before the body's names in a class that has a head. */
  prefix: string;
  /** The tables whose row `pad_token_id` gets no gradient, and that id where the config has none. */
  padded?: [tables: RegExp, fallback?: number];
}

const WORDS = /(embed_tokens|word_embeddings)\.weight$/;
const WORDS_AND_POSITIONS = /(word|position)_embeddings\.weight$/;

/** By `model_type`. */
export const NAMINGS: Record<string, Naming | undefined> = {
  bert: { stem: 'Bert', prefix: 'bert.', padded: [WORDS, 0] },
  distilbert: { stem: 'DistilBert', prefix: 'distilbert.', padded: [WORDS, 0] },
  roberta: { stem: 'Roberta', prefix: 'roberta.', padded: [WORDS_AND_POSITIONS, 1] },
  'xlm-roberta': { stem: 'XLMRoberta', prefix: 'roberta.', padded: [WORDS_AND_POSITIONS, 1] },
  mpnet: { stem: 'MPNet', prefix: 'mpnet.', padded: [WORDS_AND_POSITIONS, 1] },
  gpt2: { stem: 'GPT2', prefix: 'transformer.' },
  llama: { stem: 'Llama', prefix: 'model.', padded: [WORDS] },
  qwen2: { stem: 'Qwen2', prefix: 'model.', padded: [WORDS] },
  qwen3: { stem: 'Qwen3', prefix: 'model.', padded: [WORDS] },
  gemma3_text: { stem: 'Gemma3', prefix: 'model.', padded: [WORDS, 0] },
  t5: { stem: 'T5', prefix: '' },
  whisper: { stem: 'Whisper', prefix: 'model.', padded: [WORDS, 50256] },
  vit: { stem: 'ViT', prefix: 'vit.' },
  dinov2: { stem: 'Dinov2', prefix: 'dinov2.' },
};

/** The heads that classify or answer, which an adapter holds whole. */
export const TASK_HEAD = /^((pre_)?classifier|qa_outputs)(?=\.|$)/;
const WORD_HEAD = /^(lm_head|proj_out|cls|vocab_\w+)(\.|$)/;

export const isOfHead = (name: string): boolean => TASK_HEAD.test(name) || WORD_HEAD.test(name);

/** The name of a tensor or a layer in the class that the model is saved as. */
export const fullName = ({ prefix }: Naming, { head }: Ledger, name: string): string =>
  head && !isOfHead(name) ? prefix + name : name;

export const className = ({ stem }: Naming, { head }: Ledger): string =>
  (stem + (head ? `For${head.kind}` : 'Model')).replace('GPT2ForCausalLM', 'GPT2LMHeadModel');
