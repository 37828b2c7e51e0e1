/**
 * onnxruntime's JavaScript interface, on `fourlane/onnx`. It exports all of `onnxruntime-common`, which the application
 * installs, and registers fourlane as its `wasm` and `cpu` back ends.
 *
 * @module fourlane/ort
 */
import * as common from 'onnxruntime-common';
import { backend } from './backend.js';

/** Above onnxruntime-node's 100: transformers.js loads that package even where it does not use it. */
const PRIORITY = 1000;

for (const name of ['wasm', 'cpu']) common.registerBackend(name, backend, PRIORITY);

export * from 'onnxruntime-common';
export default common;
