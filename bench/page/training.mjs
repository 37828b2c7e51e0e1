export const ADAM = { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };

/** A training workload's `{ weight, bias }` for each layer. */
export function layersOf(inputs, { layers }) {
  return Array.from({ length: layers }, (_, at) => ({ weight: inputs[`weight${at}`], bias: inputs[`bias${at}`] }));
}

export function oneHot({ data }, classes) {
  const table = new Float32Array(data.length * classes);
  for (const [row, label] of data.entries()) table[row * classes + label] = 1;
  return { shape: [data.length, classes], data: table };
}

/** How far the loss falls over the first steps: unlike the loss itself, that shows a wrong gradient or update. */
export async function lossDrops(step) {
  const losses = [await step(), await step(), await step()];
  return losses.slice(1).map((loss) => losses[0] - loss);
}

/** A sequence workload's parameters, by PyTorch's names. */
export const parametersOf = (inputs) =>
  Object.fromEntries(Object.entries(inputs).filter(([name]) => name !== 'x' && name !== 'labels'));

export const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** What attention adds to its scores to hide later tokens. */
export function causalMask(tokens) {
  const data = new Float32Array(tokens * tokens);
  for (let row = 0; row < tokens; row++) data.fill(-1e9, row * tokens + row + 1, (row + 1) * tokens);
  return { shape: [tokens, tokens], data };
}
