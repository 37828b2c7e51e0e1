// The members of `F`: every value that these modules export.
export * from './activations.js';
export * from './arrange.js';
export * from './binary.js';
export * from './grid-sample.js';
export * from './indexing.js';
export * from './losses.js';
export * from './networks.js';
export * from './order-statistics.js';
export * from './products.js';
export * from './reductions.js';
export * from './scatter-reduce.js';
export * from './shape.js';
export * from './signals.js';
export * from './spatial.js';
export * from './statistics.js';
export * from './tensordot.js';
export * from './unary.js';
