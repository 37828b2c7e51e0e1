// What turns an encoder's hidden states into a task's logits.
import { ArgumentError, FormatError, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { buildNorm } from '../blocks/norm.js';
import type { Config } from '../config.js';
import { STRINGS } from '../kinds.js';
import { storedLabels, storedProblem } from '../labels.js';
import type { HeadKind, ModelOptions } from '../options.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Linear, Weights } from '../weights/weights.js';
import { type EncoderSpec, type HeadSpecs, isOfEncoder } from './encoder.js';

/** The head that a model is loaded with. */
export interface HeadPlan {
  kind: HeadKind;
  isFresh: boolean;
  /** Only of a head that classifies, or is fresh. */
  labels?: readonly string[];
  problemType?: string;
}

/** From hidden states to logits. All but the head of 'text-classification' take each token by itself. */
export type Head = (hidden: Tensor) => Tensor;

/** How the name of transformers' class ends. */
const CLASS_ENDINGS: Record<HeadKind, string> = {
  'text-classification': 'ForSequenceClassification',
  'token-classification': 'ForTokenClassification',
  'question-answering': 'ForQuestionAnswering',
  'fill-mask': 'ForMaskedLM',
};

export function planHead(op: string, { head, labels }: ModelOptions, config: Config): HeadPlan | undefined {
  if (!head && !labels) return undefined;
  const kind = head ?? 'text-classification';
  if (labels) {
    if (kind === 'fill-mask') throw new ArgumentError(`${op}: a head for 'fill-mask' has words, and takes no labels`);
    if (kind === 'question-answering' && labels.length !== 2)
      throw new ArgumentError(`${op}: a head for 'question-answering' has two labels, for the start and the end`);
    return { kind, isFresh: true, labels: Object.freeze([...labels]) };
  }
  if (!kind.endsWith('classification')) return { kind, isFresh: false };
  // These three all call their last layer `classifier`.
  const classes = config.get('architectures', STRINGS, []);
  const other = classes.find((name) => /For((Sequence|Token)Classification|MultipleChoice)$/.test(name));
  if (other && !classes.some((name) => name.endsWith(CLASS_ENDINGS[kind]))) {
    throw new FormatError(`${op}: the model has no head for '${kind}'; its classifier is that of a ${other}`);
  }
  return { kind, isFresh: false, labels: Object.freeze(storedLabels(config)), problemType: storedProblem(config) };
}

/** The layers of a head, the last one last. */
function layersOf({ sequence, words }: HeadSpecs, kind: HeadKind): string[] {
  if (kind === 'text-classification') return [sequence.dense, sequence.output];
  if (kind === 'fill-mask') return [words.dense, words.norm, words.decoder];
  return [kind === 'token-classification' ? 'classifier' : 'qa_outputs'];
}

/** Takes the encoder and the planned head out of a checkpoint. The oldest call a norm's parts gamma and beta. */
export function encoderLayout({ prefix, taskHeads: heads }: EncoderSpec, plan?: HeadPlan): WeightLayout {
  // BERT's pooler was trained with the encoder, so a fresh head starts from it.
  const layers = plan ? layersOf(heads, plan.kind).filter((name) => !plan.isFresh || isOfEncoder(name)) : [];
  const fills = plan?.kind === 'fill-mask';
  const isOfHead = (name: string) =>
    layers.includes(name.replace(/\.\w+$/, '')) || (fills && name === heads.words.bias);
  return {
    rename(stored) {
      const name = (stored.startsWith(`${prefix}.`) ? stored.slice(prefix.length + 1) : stored)
        .replace(/\.gamma$/, '.weight')
        .replace(/\.beta$/, '.bias');
      // Of the classes without BERT's sequence head, only the bare one has a pooler.
      const isOfBody = isOfEncoder(name) && !name.endsWith('_ids') && !(plan && name.startsWith('pooler.'));
      return isOfBody || isOfHead(name) ? name : undefined;
    },
    // A classifier is small, and all of the answer goes through its few rows.
    staysFloat: (name) =>
      /^embeddings\.(position|token_type)_|relative_attention/.test(name) || (!fills && isOfHead(name)),
    likelyCopy: fills ? `${heads.words.decoder}.weight` : undefined,
  };
}

/** The name of the bias of the words' logits. A file may hold it under either name, or both. */
export function wordsBiasName(weights: Weights, { taskHeads: { words }, vocabulary }: EncoderSpec): string {
  const own = `${words.decoder}.bias`;
  if (!words.bias || !weights.has(words.bias)) return own;
  if (!weights.has(own)) return words.bias;
  weights.tensor(words.bias, [vocabulary]);
  return own;
}

/** Adds a fresh head's parameters, or makes sure that the file has the stored one. */
export function provideHead(op: string, weights: Weights, spec: EncoderSpec, plan: HeadPlan, config: Config): void {
  const { labels, problemType } = plan;
  weights.ledger.head = { kind: CLASS_ENDINGS[plan.kind].slice('For'.length), labels, problemType };
  const layers = layersOf(spec.taskHeads, plan.kind);
  // The words' decoder is mostly tied, and then not stored.
  const needed = plan.kind === 'fill-mask' ? layers.slice(0, -1) : layers;
  const missing = needed.filter((name) => !weights.has(`${name}.weight`));
  if (plan.isFresh) {
    const std = config.number('initializer_range', 0.02);
    for (const name of missing)
      weights.addFreshLinear(name, name === layers.at(-1) ? plan.labels!.length : spec.width, spec.width, std);
  } else if (missing.length > 0) {
    const names = missing.map((name) => show(`${name}.weight`)).join(' and ');
    throw new FormatError(`${op}: the model has no head for '${plan.kind}'; the weights lack ${names}`);
  }
}

/** `decoder` is the last layer of 'fill-mask', which may share the encoder's table of words. */
export function buildHead(weights: Weights, spec: EncoderSpec, { kind, labels }: HeadPlan, decoder?: Linear): Head {
  const { width, taskHeads: heads } = spec;
  if (kind === 'fill-mask') {
    const dense = weights.linear(heads.words.dense, width, width);
    const norm = buildNorm(weights, spec, heads.words.norm, width);
    return (hidden) => decoder!(norm(dense(hidden, { activation: heads.words.activation })));
  }
  const output = weights.linear(layersOf(heads, kind).at(-1)!, labels?.length ?? 2, width);
  if (kind !== 'text-classification') {
    const dropout = kind === 'token-classification' ? heads.tokenDropout : heads.answerDropout;
    return (hidden) => output(weights.dropout(hidden, dropout));
  }
  const { activation, dropouts } = heads.sequence;
  const dense = weights.linear(heads.sequence.dense, width, width);
  return (hidden) => {
    const pooled = dense(weights.dropout(hidden.index(':', 0), dropouts[0]), { activation });
    return output(weights.dropout(pooled, dropouts[1]));
  };
}
