import { ArgumentError, F, type ImageLike, IOError, Tensor } from '../../index.js';
import { refuse, refuseSurplus } from '../../support/kinds.js';
import type { Config } from '../config.js';
import type { VisionFamily } from '../families/family.js';
import { familyOf, VISION_TRANSFORMERS } from '../families/table.js';
import { Repository } from '../hub/repository.js';
import { checkImage, preprocess, type Preprocessing } from '../images/preprocess.js';
import { transformersPreprocessing } from '../images/processors.js';
import { storedLabels, storedProblem } from '../labels.js';
import { loadModel } from '../loading.js';
import { Model, type Trainable } from '../model.js';
import { buildPatchEncoder, type PatchEncoder, type PatchSpec } from '../networks/patches.js';
import { checkModelOptions, type ModelOptions, type ModelSource } from '../options.js';
import { withAdapterHead } from '../tuning/adapter-head.js';
import { namesOf, NAMINGS } from '../tuning/names.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Linear, Weights } from '../weights/weights.js';

const PROCESSOR_FILE = 'preprocessor_config.json';

/** All that a model's files say, but its weights. */
interface Description {
  config: Config;
  spec: PatchSpec;
  /** Missing if the model was saved without its image processor. */
  preprocessing?: Preprocessing;
  freshLabels?: readonly string[];
}

/**
 * It takes the names of transformers 5's classes too, and passes over the head of pretraining on masked patches, and
 * over any head where a fresh one takes its place.
 */
function layoutOf({ prefix }: VisionFamily, hasFreshHead: boolean): WeightLayout {
  const { respell } = namesOf(NAMINGS[prefix]!);
  return {
    rename(stored) {
      const name = respell(stored.replace(`${prefix}.`, ''));
      const isOfPretraining = name.startsWith('decoder.') || (prefix === 'vit' && name.endsWith('mask_token'));
      return isOfPretraining || (hasFreshHead && /^(classifier|pooler)\./.test(name)) ? undefined : name;
    },
    staysFloat: (name) => !name.startsWith('encoder.'),
  };
}

/** The class of transformers 5 holds the halves of DINOv2's gated layer apart, and a file may have them so. */
function asStored(spec: PatchSpec, weights: Weights): PatchSpec {
  const { names } = spec;
  if (!names.feedForward.gate || !weights.has(`${names.blocks}.0.mlp.gate_proj.weight`)) return spec;
  const feedForward = { ...names.feedForward, gate: 'mlp.gate_proj', up: 'mlp.up_proj' };
  return { ...spec, activation: 'silu', names: { ...names, feedForward } };
}

/**
 * A vision transformer: ViT or DINOv2.
 *
 * @example
 * const net = await ViT.load('google/vit-base-patch16-224');
 * const label = scope(() => net.labels[net.forward(net.preprocess(imageData)).argmax().item()]);
 */
export class ViT extends Model {
  /** The name of each class, if the model has a classifier. */
  readonly labels: readonly string[] | undefined;
  /** @internal */
  readonly problemType: string | undefined;
  /** @internal The length of a row of `features`. */
  readonly featureCount: number;
  readonly #description: Description;
  readonly #encode: PatchEncoder;
  readonly #classifier: Linear | undefined;
  readonly #pooler: Linear | undefined;

  private constructor(weights: Weights, description: Description) {
    super(weights);
    const { config, spec, freshLabels } = description;
    const inputs = spec.classifiesMean ? 2 * spec.width : spec.width;
    if (freshLabels)
      weights.addFreshLinear('classifier', freshLabels.length, inputs, config.number('initializer_range', 0.02));
    this.labels = weights.has('classifier.weight') ? Object.freeze(freshLabels ?? storedLabels(config)) : undefined;
    this.problemType = freshLabels ? undefined : storedProblem(config);
    if (this.labels)
      weights.ledger.head = { kind: 'ImageClassification', labels: this.labels, problemType: this.problemType };
    this.#description = description;
    this.#encode = buildPatchEncoder(asStored(spec, weights), weights);
    this.#classifier = this.labels && weights.linear('classifier', this.labels.length, inputs);
    if (spec.pooler && weights.has('pooler.dense.weight'))
      this.#pooler = weights.linear('pooler.dense', spec.pooler.width, spec.width);
    this.featureCount = this.#pooler ? spec.pooler!.width : spec.width;
  }

  /** Loads a model to train, which has a `module`. */
  static load(source: ModelSource, options: ModelOptions & { trainable: true }): Promise<Trainable<ViT>>;
  /** Loads a model of `model_type: vit` or `dinov2`, with its classifier if it has one. The caller deletes it. */
  static load(source: ModelSource, options?: ModelOptions, ...surplus: never[]): Promise<ViT>;
  static async load(source: ModelSource, options: ModelOptions = {}, ...surplus: never[]): Promise<ViT> {
    checkModelOptions('ViT.load', options, surplus, ['labels']);
    return ViT.read(await Repository.open('ViT.load', source, options));
  }

  /** @internal */
  static async read(repository: Repository): Promise<ViT> {
    const asked = { labels: repository.options.labels?.slice() };
    const config = await repository.config('config.json', { required: true });
    const family = familyOf(VISION_TRANSFORMERS, config);
    const spec = family.fromConfig(config);
    const { labels: freshLabels } = await withAdapterHead(repository, config, asked);
    const processor = await repository.config(PROCESSOR_FILE);
    const hasProcessor = repository.smallFiles.get(PROCESSOR_FILE) !== undefined;
    const description = {
      config,
      spec,
      freshLabels,
      preprocessing: hasProcessor ? transformersPreprocessing(processor, family.processor) : undefined,
    };
    return loadModel(repository, layoutOf(family, !!freshLabels), (weights) => new ViT(weights, description));
  }

  /** Resizes, crops and normalizes an image as the model's files say, into [1, 3, height, width]. Alpha is dropped. */
  preprocess(image: ImageLike, ...surplus: never[]): Tensor {
    checkImage('ViT.preprocess', image);
    refuseSurplus('ViT.preprocess', surplus);
    return this.run('ViT.preprocess', () => preprocess(image, this.preprocessing('ViT.preprocess')));
  }

  /** @internal Throws if the model's files do not say how it wants its images. */
  preprocessing(op: string): Preprocessing {
    if (this.#description.preprocessing) return this.#description.preprocessing;
    throw new IOError(`${op}: the model has no ${PROCESSOR_FILE}; save its image processor beside it`);
  }

  /** `logits`; or if the model has no classifier, its hidden states: [batch, 1 + patches, hidden]. */
  forward(pixels: Tensor, ...surplus: never[]): Tensor {
    const op = 'ViT.forward';
    return this.#on(op, pixels, surplus, () =>
      this.#classifier ? this.#logits(op, pixels) : this.#encode(op, pixels),
    );
  }

  /** The logits of each class: [batch, 3, height, width] to [batch, classes]. */
  logits(pixels: Tensor, ...surplus: never[]): Tensor {
    return this.#on('ViT.logits', pixels, surplus, () => this.#logits('ViT.logits', pixels));
  }

  /** The pooled output, [batch, hidden]: the class token, after the pooler if the file has one. */
  features(pixels: Tensor, ...surplus: never[]): Tensor {
    return this.#on('ViT.features', pixels, surplus, () => {
      const token = this.#encode('ViT.features', pixels, true).index(':', 0);
      return this.#pooler?.(token, { activation: this.#description.spec.pooler!.activation }) ?? token;
    });
  }

  #on(op: string, pixels: Tensor, surplus: unknown[], compute: () => Tensor): Tensor {
    if (!(pixels instanceof Tensor)) refuse(pixels, op, 'pixels', 'a tensor');
    refuseSurplus(op, surplus);
    return this.record(op, compute);
  }

  #logits(op: string, pixels: Tensor): Tensor {
    if (!this.#classifier)
      throw new ArgumentError(`${op}: the model has no classifier; { labels } gives it a fresh one`);
    if (!this.#description.spec.classifiesMean) return this.#classifier(this.#encode(op, pixels, true).index(':', 0));
    const hidden = this.#encode(op, pixels);
    return this.#classifier(F.cat([hidden.index(':', 0), hidden.index(':', '1:').mean(1)], 1));
  }
}
