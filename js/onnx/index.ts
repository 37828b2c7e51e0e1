/**
 * Runs ONNX models.
 *
 * @module fourlane/onnx
 */
export { OnnxModel } from './model.js';
export type { ProfileRow, ValueInfo } from './model.js';
