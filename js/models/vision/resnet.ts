import { ArgumentError, F, FormatError, type ImageLike, scope, ShapeError, Tensor } from '../../index.js';
import { refuse, refuseSurplus } from '../../support/kinds.js';
import { show } from '../../support/values.js';
import { loadResNetSpec, type ResNetSpec, type UnitNames } from '../families/resnet.js';
import { Repository } from '../hub/repository.js';
import { Model, throughLayers } from '../model.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import type { WeightLayout } from '../weights/layout.js';
import { type Linear, Weights } from '../weights/weights.js';
import { checkImage, preprocess, type Preprocessing } from './preprocess.js';

/** A convolution with its batch norm folded in. */
interface Unit {
  weight: Tensor;
  bias: Tensor;
  options: { stride: number; padding: number; groups: number };
}

interface Block {
  units: Unit[];
  shortcut?: Unit;
}

const BATCH_NORM_EPS = 1e-5;
const LAYOUT: WeightLayout = { rename: (name) => (name.endsWith('.num_batches_tracked') ? undefined : name) };

function foldUnit(weights: Weights, [convolution, norm]: UnitNames, inputs: number, stride: number): Unit {
  const kernel = weights.tensor(`${convolution}.weight`, [-1, -1, -1, -1]);
  const [outputs, inputsPerGroup, side] = kernel.shape;
  const groups = inputs / inputsPerGroup;
  if (!Number.isInteger(groups)) {
    throw new FormatError(`ResNet.load: ${convolution} has shape ${show(kernel.shape)}, but gets ${inputs} channels`);
  }
  const statistics = ['weight', 'bias', 'running_mean', 'running_var'].map((part) =>
    weights.tensor(`${norm}.${part}`, [outputs]),
  );
  const [gain, shift, mean, variance] = statistics;
  const scale = () => gain.div(variance.add(BATCH_NORM_EPS).sqrt());
  const weight = weights.derive([kernel], () => kernel.mul(scale().reshape([outputs, 1, 1, 1])));
  const bias = weights.derive(statistics, () => shift.sub(mean.mul(scale())));
  return { weight, bias, options: { stride, padding: side >> 1, groups } };
}

function foldBlock(weights: Weights, spec: ResNetSpec, [stage, index]: number[], inputs: number): Block {
  const stride = index > 0 ? 1 : stage > 0 ? 2 : spec.firstStageStride;
  const units: Unit[] = [];
  for (let unit = 0; unit < spec.unitsPerBlock; unit++) {
    const channels = units.at(-1)?.weight.shape[0] ?? inputs;
    units.push(foldUnit(weights, spec.unit(stage, index, unit), channels, unit === spec.stridedUnit ? stride : 1));
  }
  const reshapes = stride > 1 || units.at(-1)!.weight.shape[0] !== inputs;
  return { units, shortcut: reshapes ? foldUnit(weights, spec.shortcut(stage, index), inputs, stride) : undefined };
}

const convolve = (x: Tensor, { weight, bias, options }: Unit, fused?: { activation: 'relu'; residual?: Tensor }) =>
  F.conv2d(x, weight, bias, { ...options, ...fused });

function applyBlock(x: Tensor, { units, shortcut }: Block): Tensor {
  const residual = shortcut ? convolve(x, shortcut) : x;
  const hidden = units.slice(0, -1).reduce((y, unit) => convolve(y, unit, { activation: 'relu' }), x);
  return convolve(hidden, units.at(-1)!, { activation: 'relu', residual });
}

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
  readonly #stem: Unit;
  readonly #blocks: Block[] = [];
  readonly #classifier: Linear;

  private constructor(weights: Weights, spec: ResNetSpec) {
    super(weights);
    this.labels = spec.labels;
    this.problemType = spec.problemType;
    this.#preprocessing = spec.preprocessing;
    this.#stem = foldUnit(weights, spec.stem, 3, 2);
    const channels = () => (this.#blocks.at(-1)?.units.at(-1) ?? this.#stem).weight.shape[0];
    spec.depths.forEach((depth, stage) => {
      for (let index = 0; index < depth; index++)
        this.#blocks.push(foldBlock(weights, spec, [stage, index], channels()));
    });
    this.featureCount = channels();
    this.#classifier = weights.linear(spec.classifier, spec.labels?.length ?? -1, channels());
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
    return Weights.load(repository, LAYOUT, (weights) => new ResNet(weights, spec));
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
    const pooled = scope(() =>
      F.maxPool2d(convolve(pixels, this.#stem, { activation: 'relu' }), 3, { stride: 2, padding: 1 }),
    );
    return throughLayers(pooled, this.#blocks, applyBlock).mean([2, 3]);
  }
}
