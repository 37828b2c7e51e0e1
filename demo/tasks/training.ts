import { noGrad, Random, scope, Tensor } from 'fourlane';
import type { Sequential } from 'fourlane/nn';
import { accuracy, createClassifier, train } from '../../examples/digits/classifier.mjs';
import csvUrl from '../../examples/digits/data/digits.csv?url';
import { parseDigits, PIXELS } from '../../examples/digits/dataset.mjs';
import { pageData } from '../common/arrival.js';
import type { Context } from '../common/protocol.js';
import { generateDigits } from '../digits/styles.js';

export interface Epoch {
  epoch: number;
  epochs: number;
  loss: number;
  accuracy: number;
}

const GENERATED = 6000;
const EPOCHS = 15;

let digits: ReturnType<typeof parseDigits> | undefined;
let network: Sequential | undefined;
let runs = 0;

async function loadDigits(signal?: AbortSignal) {
  return (digits ??= parseDigits(await (await pageData(csvUrl, 'The digits', signal)).text()));
}

/** Trains a new network, which `readDigit` uses from its first epoch on. Gives the numbers of training images. */
export async function trainClassifier(_: null, context: Context<Epoch>) {
  const { training, heldOut } = await loadDigits(context.signal);
  context.progress({ label: 'Generating digits' });
  await context.breathe();
  network?.delete();
  const random = new Random(++runs);
  const learner = (network = createClassifier(random));
  const generated = generateDigits(GENERATED, random);
  const all = {
    count: training.count + GENERATED,
    pixels: Float32Array.from([...training.pixels, ...generated.pixels]),
    labels: Int32Array.from([...training.labels, ...generated.labels]),
  };
  for (const epoch of train(learner, all, { epochs: EPOCHS, random })) {
    context.update({ ...epoch, accuracy: accuracy(learner, heldOut) });
    context.progress({ label: 'Training', share: epoch.epoch / epoch.epochs });
    await context.breathe();
  }
  return { written: training.count, generated: GENERATED };
}

/** The probability of each digit, or nothing if no network has been trained. */
export function readDigit(pixels: Float32Array): number[] | undefined {
  const probabilities = () =>
    network
      ?.forward(Tensor.from(pixels, { shape: [1, PIXELS] }))
      .softmax()
      .toArray()[0];
  return scope(() => noGrad(probabilities));
}

export async function heldOutDigit(_: null): Promise<Float32Array> {
  const { heldOut } = await loadDigits();
  const index = Math.floor(Math.random() * heldOut.count);
  return heldOut.pixels.slice(index * PIXELS, (index + 1) * PIXELS);
}
