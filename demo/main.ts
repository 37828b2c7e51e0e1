import { Engine } from './engine/client.js';
import { chatPanel } from './panels/chat.js';
import { devicePanel } from './panels/device.js';
import { filesPanel } from './panels/files.js';
import { listenPanel } from './panels/listen.js';
import { onnxPanel } from './panels/onnx.js';
import { playgroundPanel } from './panels/playground.js';
import { searchPanel } from './panels/search.js';
import { seePanel } from './panels/see.js';
import { sparsityPanel } from './panels/sparsity.js';
import { trainingPanel } from './panels/training.js';
import { find } from './ui/dom.js';

// The playground has a worker to itself: an endless loop there can be ended, and its tensor count is the visitor's own.
playgroundPanel(find(document, '#playground'), new Engine());
// So has ONNX, since only the end of its worker stops a model.
onnxPanel(find(document, '#onnx'), new Engine());

const engine = new Engine();
sparsityPanel(find(document, '#sparsity'), engine);
devicePanel(find(document, '#device'), engine);
trainingPanel(find(document, '#training'), engine);
filesPanel(find(document, '#files'), engine);

// The models have one too, so that a measurement which starts as the page scrolls does not hold up an answer.
const models = new Engine();
searchPanel(find(document, '#search'), models);
chatPanel(find(document, '#chat'), models);
listenPanel(find(document, '#listen'), models);
seePanel(find(document, '#see'), models);

// A file that misses its panel would take the page's place, and the chat and the code would be lost.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
}
