/**
 * Published models, written on the public API: for text, speech and images, with their tokenizers and pipelines.
 *
 * @module fourlane/models
 */
export type { Progress } from '../io/index.js';
export type { HubOptions } from '../support/hub/options.js';
export type { KeyValueCache } from './blocks/key-value-cache.js';
export type { Generation, Usage } from './generation/generation.js';
export type { GenerateOptions } from './generation/options.js';
export type { FinishReason } from './generation/tokens.js';
export { download } from './hub/download.js';
export type { ImageInput } from './images/input.js';
export type { Model, Trainable } from './model.js';
export type { HeadKind, ModelOptions, ModelSource } from './options.js';
export type { RecognizeSpeech } from './pipelines/automatic-speech-recognition.js';
export type { ExtractFeatures } from './pipelines/feature-extraction.js';
export type { FilledMask, FillMask } from './pipelines/fill-mask.js';
export type { ClassifyImage, ExtractImageFeatures } from './pipelines/images.js';
export { type Pipeline, pipeline, type PipelineParts, type TaskName } from './pipelines/pipeline.js';
export type { Answer, AnswerQuestions } from './pipelines/question-answering.js';
export type { LabelScore, TopOptions } from './pipelines/scores.js';
export type { Does, Tasks } from './pipelines/table.js';
export type { CallOptions } from './pipelines/task.js';
export type { ClassifyText, TextOrPair } from './pipelines/text-classification.js';
export type { GeneratedText, GenerateText } from './pipelines/text-generation.js';
export type { RankedPassage, RankTexts } from './pipelines/text-ranking.js';
export type { ClassifyTokens, Entity } from './pipelines/token-classification.js';
export type * from './speech/types.js';
export { Whisper } from './speech/whisper.js';
export { Bert, type BertForwardOptions } from './text/bert.js';
export { type CausalForwardOptions, CausalLM } from './text/causal-lm.js';
export type { Chat, ChatOptions } from './text/chat.js';
export { type Seq2SeqForwardOptions, Seq2SeqLM } from './text/seq2seq-lm.js';
export type { TokenIds } from './text/token-ids.js';
export type { BaseTokenizer } from './tokenizer/base.js';
export { AutoTokenizer } from './tokenizer/tokenizer.js';
export type * from './tokenizer/types.js';
export type { EncodedFiles } from './tuning/files.js';
export { encodeAdapter, saveAdapter } from './tuning/save-adapter.js';
export { ResNet } from './vision/resnet.js';
export { ViT } from './vision/vit.js';
