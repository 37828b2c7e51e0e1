/**
 * Runs ONNX models.
 *
 * @module fourlane/onnx
 */
export { OnnxModel } from './model.js';
export type { OnnxValue, ProfileRow, RunOptions, ValueInfo } from './model.js';
export type { OnnxOptions } from './loading/options.js';
export type { Progress, Source } from '../support/sources/types.js';
