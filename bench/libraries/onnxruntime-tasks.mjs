// Greedy decoding on onnxruntime-web, with a cache. It is spared the log-mel features and the tokenizer.
import * as ort from '../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs';
import { readArray, readJob, writingForm } from '../page/tasks.mjs';

export const graphOf = (folder, name, { weights }) => `${folder}/${name}${weights === 'float32' ? '' : '_int8'}.onnx`;

const scalar = (value) => new ort.Tensor(BigInt64Array.of(BigInt(value)), [1, 1]);

function likeliest(logits, suppressed = []) {
  for (const id of suppressed) logits[id] = -Infinity;
  let best = 0;
  for (let id = 1; id < logits.length; id++) if (logits[id] > logits[best]) best = id;
  return best;
}

/** Keys have their tokens last, and values before their last axis. */
function emptyCache(memories) {
  const entries = Object.values(memories).map(({ dims }, at) => [
    `past.${at}`,
    new ort.Tensor(new Float32Array(0), dims.with(3 - (at % 2), 0)),
  ]);
  return Object.fromEntries(entries);
}

/** `open` resolves to the session of a graph. */
export async function writerForm(open, folder, workload) {
  const { shape, pieces, start, answer, suppressed, text } = await readJob(folder);
  const input = new ort.Tensor(await readArray(`${folder}/input.bin`, text ? BigInt64Array : Float32Array), shape);
  const encoder = await open(graphOf(folder, 'encoder', workload));
  const decoder = await open(graphOf(folder, 'decoder', workload));
  async function write() {
    const memories = await encoder.run({ input });
    const feeds = { ...memories, ...emptyCache(memories) };
    // It is fed PyTorch's answer, since its own can end early at 8 bits, which would be less work.
    const said = [];
    for (const [at, id] of [...start, ...answer].entries()) {
      const { logits, ...cache } = await decoder.run({ ...feeds, token: scalar(id), position: scalar(at) });
      for (const [name, tensor] of Object.entries(cache)) feeds[name.replace('present', 'past')] = tensor;
      if (at >= start.length - 1) said.push(pieces[likeliest(logits.data, suppressed)]);
    }
    return { text: said.join(''), tokens: answer.length };
  }

  return writingForm(write, Boolean(text));
}
