// The ONNX suite's work, which is the same for both runtimes. A runtime has:
//   open(bytes)   resolves to a model, with `inputNames`, `outputNames`, `run(feeds)` and `delete()`
//   tensor({ shape, data }), values(tensor), free(tensor)
//   weigh(run)    optional: the bytes of its heap, and those that are alive at most during `run`
import { fetchBytes } from './script.mjs';

const LOUDNESS_PARTS = 4;

/** Speech that differs in its phases, or by a frame in length, is as loud in each of its parts. */
function loudness(samples) {
  return Array.from({ length: LOUDNESS_PARTS }, (_, part) => {
    const [start, end] = [part, part + 1].map((at) => Math.floor((at * samples.length) / LOUDNESS_PARTS));
    return Math.sqrt(samples.subarray(start, end).reduce((sum, value) => sum + value * value, 0));
  });
}

/** From typed arrays to the first output's `values`. The caller frees the `others`; `held` is fed as it is, and freed. */
async function step(runtime, model, inputs, held = {}) {
  const feeds = { ...held };
  for (const [name, input] of Object.entries(inputs)) feeds[name] = runtime.tensor(input);
  const results = await model.run(feeds);
  const [first, ...others] = model.outputNames.map((name) => results[name]);
  const values = runtime.values(first);
  for (const tensor of [first, ...Object.values(feeds)]) runtime.free(tensor);
  return { values, others };
}

async function runOnce(runtime, model, inputs) {
  const { values, others } = await step(runtime, model, inputs);
  for (const tensor of others) runtime.free(tensor);
  return values;
}

function tokenInputs(ids, start, end) {
  const row = (data) => ({ shape: [1, data.length], data });
  return {
    input_ids: row(ids.slice(start, end)),
    attention_mask: row(new BigInt64Array(end).fill(1n)),
    position_ids: row(BigInt64Array.from({ length: end - start }, (_, at) => BigInt(start + at))),
  };
}

const cacheNames = (model) => model.inputNames.filter((name) => name.startsWith('past_key_values'));

function firstInputs(model, inputs, { promptTokens, emptyCache }) {
  if (!promptTokens) return inputs;
  const empty = cacheNames(model).map((name) => [name, { shape: emptyCache, data: new Float32Array(0) }]);
  return { ...tokenInputs(inputs.ids.data, 0, promptTokens), ...Object.fromEntries(empty) };
}

/** The tokens are given, since with random weights the likeliest one may turn on a rounding. */
async function decode(runtime, model, inputs, workload) {
  const ids = inputs.ids.data;
  const names = cacheNames(model);
  let last = await step(runtime, model, firstInputs(model, inputs, workload));
  const begin = performance.now();
  for (let at = workload.promptTokens; at < ids.length; at++) {
    const cache = Object.fromEntries(names.map((name, place) => [name, last.others[place]]));
    last = await step(runtime, model, tokenInputs(ids, at, at + 1), cache);
  }
  const tokenMs = (performance.now() - begin) / (ids.length - workload.promptTokens);
  for (const tensor of last.others) runtime.free(tensor);
  return { tokenMs, logits: last.values };
}

/** The op that runs `workload.file` again and again. */
export async function onnxForm(runtime, folder, inputs, workload, defer) {
  const model = await runtime.open(await fetchBytes(`${folder}/${workload.file}`));
  defer(() => model.delete());
  if (workload.promptTokens) {
    const generate = () => decode(runtime, model, inputs, workload);
    return { time: async () => (await generate()).tokenMs, read: async () => (await generate()).logits };
  }
  const run = () => runOnce(runtime, model, inputs);
  return { run, read: async () => (workload.byLoudness ? loudness(await run()) : run()) };
}

/** The time from a file's bytes to its first result, and the memory after that. */
export async function firstResult(runtime, folder, inputs, workload) {
  const bytes = await fetchBytes(`${folder}/${workload.file}`);
  const weights = bytes.length;
  const begin = performance.now();
  const model = await runtime.open(bytes);
  const run = () => runOnce(runtime, model, firstInputs(model, inputs, workload));
  await run();
  const ms = performance.now() - begin;
  return { ms, bytes: runtime.weigh && { weights, ...(await runtime.weigh(run)) } };
}
