import { ArgumentError, type ImageLike, ShapeError, Tensor } from '../../index.js';
import { refuse, refuseSurplus } from '../../support/kinds.js';
import { show } from '../../support/values.js';
import { loadResNetSpec } from '../families/resnet.js';
import { Repository } from '../hub/repository.js';
import { checkImage, preprocess, type Preprocessing } from '../images/preprocess.js';
import { loadModel } from '../loading.js';
import { Model } from '../model.js';
import { buildResNet, type ResNetBody, type ResNetSpec } from '../networks/resnet.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Linear, Weights } from '../weights/weights.js';

const LAYOUT: WeightLayout = { rename: (name) => (name.endsWith('.num_batches_tracked') ? undefined : name) };

/**
 * A ResNet image classifier.
 *
 * @example
 * const net = await ResNet.load('microsoft/resnet-50');
 * const label = scope(() => net.labels[net.forward(net.preprocess(imageData)).argmax().item()]);
 */
export class ResNet extends Model {
  /** The name of each class, if the model's files have them. */
  readonly labels: readonly string[] | undefined;
  /** @internal The length of a row of `features`. */
  readonly featureCount: number;
  /** @internal */
  readonly problemType: string | undefined;
  readonly #preprocessing: Preprocessing;
  readonly #body: ResNetBody;
  readonly #classifier: Linear;

  private constructor(weights: Weights, spec: ResNetSpec) {
    super(weights);
    this.labels = spec.labels;
    this.problemType = spec.problemType;
    this.#preprocessing = spec.preprocessing;
    this.#body = buildResNet(spec, weights);
    this.featureCount = this.#body.channels;
    this.#classifier = weights.linear(spec.classifier, spec.labels?.length ?? -1, this.featureCount);
  }

  /** Loads a model in timm's or transformers' layout, folding its batch norms in. The caller deletes it. */
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<ResNet> {
    checkModelOptions('ResNet.load', options, surplus);
    return ResNet.read(await Repository.open('ResNet.load', source, options));
  }

  /** @internal */
  static async read(repository: Repository): Promise<ResNet> {
    const { op, options } = repository;
    if ((options.weights ?? 'float32') !== 'float32')
      throw new ArgumentError(`${op}: weights ${show(options.weights)} is not supported; convolutions are float32`);

    const spec = await loadResNetSpec(repository);
    return loadModel(repository, LAYOUT, (weights) => new ResNet(weights, spec));
  }

  /** Resizes, crops and normalizes an image as the model's config says, into [1, 3, size, size]. Alpha is dropped. */
  preprocess(image: ImageLike, ...surplus: never[]): Tensor {
    checkImage('ResNet.preprocess', image);
    refuseSurplus('ResNet.preprocess', surplus);
    return this.run('ResNet.preprocess', () => preprocess(image, this.#preprocessing));
  }

  /** The logits of each class: [batch, 3, height, width] to [batch, classes]. */
  forward(pixels: Tensor, ...surplus: never[]): Tensor {
    return this.run('ResNet.forward', () => this.#classifier(this.#features('ResNet.forward', pixels, surplus)));
  }

  /** The pooled output that the classifier reads: [batch, channels]. */
  features(pixels: Tensor, ...surplus: never[]): Tensor {
    return this.run('ResNet.features', () => this.#features('ResNet.features', pixels, surplus));
  }

  #features(op: string, pixels: Tensor, surplus: unknown[]): Tensor {
    if (!(pixels instanceof Tensor)) refuse(pixels, op, 'pixels', 'a tensor');
    refuseSurplus(op, surplus);
    if (pixels.ndim !== 4 || pixels.shape[1] !== 3) {
      throw new ShapeError(`${op}: pixels must have shape [batch, 3, height, width], not ${show(pixels.shape)}`);
    }
    return this.#body.run(pixels);
  }
}
