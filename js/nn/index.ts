/**
 * Layers and optimizers, with PyTorch's initialization and key names.
 *
 * @module fourlane/nn
 */
export type { FloatDType } from './arguments.js';
export { clipGradNorm } from './clip.js';
export { ModuleDict, ModuleList, Sequential } from './containers.js';
/** Ways to draw a parameter's first values, in place. */
export * as init from './init.js';
/** @internal */
export { internals } from './internals.js';
export type { InitOptions, Layer } from './layer.js';
export { MultiheadAttention } from './layers/attention.js';
export type { AttentionMasks, MultiheadAttentionOptions } from './layers/attention.js';
export { BatchNorm1d, BatchNorm2d, InstanceNorm2d } from './layers/channel-norms.js';
export type { BatchNorm2dOptions, ChannelNorm } from './layers/channel-norms.js';
export { Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d } from './layers/convolutions.js';
export type { Conv2dOptions, Convolution, ConvTransposeOptions, TransposedConvolution } from './layers/convolutions.js';
export { Embedding } from './layers/embedding.js';
export type { EmbeddingOptions } from './layers/embedding.js';
export { Linear } from './layers/linear.js';
export type { LinearOptions } from './layers/linear.js';
export { GroupNorm, LayerNorm, RMSNorm } from './layers/norms.js';
export type { GroupNormOptions, LayerNormOptions, RMSNormOptions } from './layers/norms.js';
export { AdaptiveAvgPool2d, AvgPool2d, MaxPool1d, MaxPool2d, Upsample } from './layers/pooling.js';
export type { AvgPool2dOptions, MaxPool2dOptions, UpsampleOptions } from './layers/pooling.js';
export { GRU, GRUCell, LSTM, LSTMCell, RNN } from './layers/recurrent.js';
export type {
  CellOptions,
  LSTMOptions,
  LSTMState,
  Recurrent,
  RecurrentCell,
  RecurrentOptions,
  RNNOptions,
} from './layers/recurrent.js';
export {
  Dropout,
  ELU,
  Flatten,
  GELU,
  Identity,
  LeakyReLU,
  ReLU,
  Sigmoid,
  SiLU,
  Softmax,
  Tanh,
} from './layers/stateless.js';
export type { DropoutOptions } from './layers/stateless.js';
export { TransformerDecoderLayer, TransformerEncoderLayer } from './layers/transformer.js';
export type { DecoderMasks, TransformerLayer, TransformerLayerOptions } from './layers/transformer.js';
export { lora } from './lora.js';
export type { LoraAdapter, LoraOptions } from './lora.js';
/** @internal */
export type { Adapted } from './lora.js';
export { Module } from './module.js';
/** The optimizers, and the schedules of their learning rates. */
export * as optim from './optim/index.js';
export type { KeyReport } from './state.js';
