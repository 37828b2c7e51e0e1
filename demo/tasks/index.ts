// Each export is a task that the page may ask of a worker: (argument, context) => result.
export { answer } from './chat.js';
export { describeDevice, measureDevice } from './device.js';
export { describeTensor, listFile, sampleFile } from './files.js';
export { openOnnx, runOnnx } from './onnx.js';
export { runSnippet } from './playground.js';
export { search } from './search.js';
export { compress } from './sparsity.js';
export { spectrogram, transcribe } from './speech.js';
export { heldOutDigit, readDigit, trainClassifier } from './training.js';
export { labelPicture } from './vision.js';
