// What transformers calls a model and its parts.
import type { NamedHead } from '../weights/ledger.js';

interface Naming {
  /** The start of the names of its classes. */
  stem: string;
  /** Stands before the body's names in a class that has a head. */
  prefix: string;
  /** The tables whose row `pad_token_id` gets no gradient, and that id where the config has none. */
  padded?: [tables: RegExp, fallback?: number];
  /** Parts of names that are spelled one way in its files, and another in the classes of transformers 5. */
  respelled?: [inFiles: string, inClasses: string][];
}

const WORDS = /(embed_tokens|word_embeddings)\.weight$/;
const WORDS_AND_POSITIONS = /(word|position)_embeddings\.weight$/;
const VISION_ATTENTION: [string, string][] = [
  ['attention.attention.query', 'attention.q_proj'],
  ['attention.attention.key', 'attention.k_proj'],
  ['attention.attention.value', 'attention.v_proj'],
  ['attention.output.dense', 'attention.o_proj'],
];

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
  vit: {
    stem: 'ViT',
    prefix: 'vit.',
    respelled: /* @__PURE__ */ VISION_ATTENTION.concat([
      ['encoder.layer.', 'layers.'],
      ['intermediate.dense', 'mlp.fc1'],
      ['output.dense', 'mlp.fc2'],
    ]),
  },
  dinov2: {
    stem: 'Dinov2',
    prefix: 'dinov2.',
    respelled: /* @__PURE__ */ VISION_ATTENTION.concat([['mlp.weights_out', 'mlp.down_proj']]),
  },
};

/** The heads that classify or answer, which an adapter holds whole. */
export const TASK_HEAD = /^((pre_)?classifier|qa_outputs)(?=\.|$)/;
const WORD_HEAD = /^(lm_head|proj_out|cls|vocab_\w+)(\.|$)/;

/** A model's names in transformers. Those of its tensors and layers follow from the names that it claimed them by. */
export function namesOf({ stem, prefix, padded, respelled = [] }: Naming, head?: NamedHead) {
  const inFile = (name: string) => (!head || TASK_HEAD.test(name) || WORD_HEAD.test(name) ? name : prefix + name);
  return {
    className: (stem + (head ? `For${head.kind}` : 'Model')).replace('GPT2ForCausalLM', 'GPT2LMHeadModel'),
    padded,
    inFile,
    inClass: (name: string) => respelled.reduce((path, [old, now]) => path.replace(old, now), inFile(name)),
    /** From the spelling of the class to that of the files. */
    respell: (path: string) => respelled.reduce((name, [old, now]) => name.replace(now, old), path),
  };
}
