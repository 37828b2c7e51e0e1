// Each export is a task that the page may ask of a worker: (argument, context) => result.
export { answer } from './chat.js';
export { describeDevice, measureDevice } from './device.js';
export { histogram, listFile, sampleFile } from './files.js';
export { countTensors, runSnippet } from './playground.js';
export { search } from './search.js';
export { compress } from './sparsity.js';
export { heldOutDigit, readDigit, trainClassifier } from './training.js';
