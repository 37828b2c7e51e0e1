/**
 * Published models, written on the public API: a sentence encoder, language models and an image classifier.
 *
 * @module fourlane/models
 */
export type { Progress } from '../io/index.js';
export type { HubOptions } from '../support/hub/options.js';
export type { Model } from './model.js';
export type { ModelOptions, ModelSource } from './options.js';
export { Bert, type BertForwardOptions } from './text/bert.js';
export { type CausalForwardOptions, CausalLM } from './text/causal-lm.js';
export type { KeyValueCache } from './text/key-value-cache.js';
export type { TokenIds } from './text/transformer.js';
export type * from './text/types.js';
export { AutoTokenizer } from './tokenizer/tokenizer.js';
export type * from './tokenizer/types.js';
export { ResNet } from './vision/resnet.js';
