// What onnxruntime-common asks of a back end.
import { type Backend, env } from 'onnxruntime-common';
import { isReady, ready } from '../index.js';
import { OnnxModel } from '../onnx/index.js';
import { parseSessionOptions, sourceOf } from './options.js';
import { Session } from './session.js';

async function start(): Promise<void> {
  if (isReady()) return;
  const { numThreads, simd } = env.wasm;
  await ready({ threads: numThreads || 'auto', relaxedSimd: simd === 'fixed' || simd === false ? false : undefined });
}

export const backend: Backend = {
  // The library starts with a session instead: a failure here would lose its class, and could never be tried again.
  async init() {},

  async createInferenceSessionHandler(source, options = {}) {
    const { externalData, sizes } = parseSessionOptions(options);
    await start();
    return new Session(await OnnxModel.load(sourceOf(source), { externalData }), sizes);
  },
};
