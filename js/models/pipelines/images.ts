// The two tasks on images.
import { FormatError, scope, Tensor } from '../../index.js';
import { parseOptions } from '../../support/kinds.js';
import { Repository } from '../hub/repository.js';
import { holdImage, type ImageInput } from '../images/input.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { pause } from '../turns.js';
import { ResNet } from '../vision/resnet.js';
import { ViT } from '../vision/vit.js';
import { bestLabels, type LabelScore, TOP_OPTIONS, type TopOptions } from './scores.js';
import { CALL_OPTIONS, type CallOptions, requireModel, type Task } from './task.js';

/** The pipeline of 'image-classification'. `topK` is 5 by default. */
export interface ClassifyImage {
  /** The likeliest classes of one image. */
  (image: ImageInput, options?: TopOptions): Promise<LabelScore[]>;
  /** Those of each. */
  (images: readonly ImageInput[], options?: TopOptions): Promise<LabelScore[][]>;
}

/** The pipeline of 'image-feature-extraction': the pooled outputs, as [images, hidden]. The caller deletes them. */
export type ExtractImageFeatures = (
  images: ImageInput | readonly ImageInput[],
  options?: CallOptions,
) => Promise<Tensor>;

type Network = ResNet | ViT;

async function load(source: ModelSource, options: ModelOptions): Promise<Network> {
  const repository = await Repository.open('pipeline', source, options);
  const { values } = await repository.config('config.json', { required: true });
  const isResNet = 'architecture' in values || values.model_type === 'resnet';
  checkModelOptions('pipeline', options, [], isResNet ? [] : ['labels']);
  return (isResNet ? ResNet : ViT).read(repository);
}

function requireNetwork(op: string, model: Network): void {
  requireModel(op, model, { ViT, ResNet });
  if (model instanceof ViT) model.preprocessing(op);
}

/** One image has rows enough for full speed, so each is a batch. */
async function eachImage<T>(
  op: string,
  model: Network,
  input: unknown,
  signal: AbortSignal | undefined,
  use: (pixels: Tensor) => T,
): Promise<T[]> {
  signal?.throwIfAborted();
  // Unlike `flat`, a spread keeps an array's holes, which are then refused.
  const images: ImageInput[] = Array.isArray(input) ? [...input] : [input];
  const held = images.map((image, at) => holdImage(op, image, at === 0, signal)).reverse();
  const results: T[] = [];
  while (held.length > 0) {
    const given = held.pop()!();
    const image = given instanceof Promise ? await given : given;
    const pixels = scope(() => model.preprocess(image).keep());
    try {
      await pause(signal);
      results.push(model.run(op, () => use(pixels)));
    } finally {
      pixels.delete();
    }
  }
  return results;
}

/** @internal */
export const imageClassification: Task<Network, ClassifyImage> = {
  load,
  bind(op, model) {
    requireNetwork(op, model);
    if (model instanceof ViT && !model.labels)
      throw new FormatError(`${op}: the model has no head for '${op}'; the weights lack 'classifier.weight'`);
    return (async (input: unknown, options: TopOptions = {}, ...surplus: never[]) => {
      const { topK = 5, signal } = parseOptions(op, TOP_OPTIONS, options, surplus);
      const results = await eachImage(
        op,
        model,
        input,
        signal,
        (pixels) => bestLabels(model, model.forward(pixels), topK)[0],
      );
      return Array.isArray(input) ? results : results[0];
    }) as ClassifyImage;
  },
};

/** @internal */
export const imageFeatureExtraction: Task<Network, ExtractImageFeatures> = {
  load,
  bind(op, model) {
    requireNetwork(op, model);
    return async (input, options = {}, ...surplus: never[]) => {
      const { signal } = parseOptions(op, CALL_OPTIONS, options, surplus);
      const rows = await eachImage(op, model, input, signal, (pixels) =>
        model.features(pixels).toTypedArray('float32'),
      );
      return rows.length > 0 ? Tensor.from(rows) : Tensor.zeros([0, model.featureCount]);
    };
  },
};
