// Reads a LoRA adapter as PEFT saves it.
import { FormatError, type Tensor } from '../../index.js';
import type { Loaded } from '../../io/index.js';
import { choice, guarded } from '../../support/kinds.js';
import { isArrayOf, isRecord, isString, messageOf, show } from '../../support/values.js';
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import type { WeightLayout } from '../weights/layout.js';
import { type Ledger, parentOf } from '../weights/ledger.js';
import { TASK_HEAD } from './names.js';

export const ADAPTER_CONFIG = 'adapter_config.json';
export const ADAPTER_WEIGHTS = 'adapter_model.safetensors';

/** The settings that are honoured, or have no bearing on the result. Any other must be off. */
const KNOWN = /* @__PURE__ */ RegExp(
  '^(r|bias|revision|lora_(alpha|dropout)|use_rslora|fan_in_fan_out|ensure_weight_tying|init_lora_weights|' +
    'inference_mode|megatron_core|auto_mapping|qalora_group_size|layers_to_transform|modules_to_save|' +
    '\\w+_pattern|(target|exclude)_modules|(peft|task|base_model|eva|runtime)_\\w+)$',
);
/** The other ways to start an adapter change the model's own weights. */
const PLAIN_START = /^(true|false|gaussian|eva|orthogonal)$/;
const NAMES = guarded<string | string[]>(
  'a pattern or a list of names',
  (value) => isString(value) || isArrayOf(value, isString),
);

export const PICKLE_ADVICE = 'an adapter_model.bin is a pickle, and must be converted to safetensors';

/** A tensor's name in transformers' class, from PEFT's key for it. */
const pathOf = (key: string) => key.replace(/^base_model\.model\.|(base_layer|modules_to_save|default)\./g, '');

const isOn = (value: unknown) => (isRecord(value) || Array.isArray(value) ? Object.keys(value).length > 0 : value);

function matches(config: Config, pattern: string, name: string): boolean {
  try {
    return new RegExp(`^(${pattern})$`).test(name);
  } catch (cause) {
    throw new FormatError(`${config.label} has a pattern that is not supported: ${messageOf(cause)}`, { cause });
  }
}

export class Adapter {
  /** Whole tensors that take the place of the model's, by the model's names. */
  readonly replacements = new Map<string, Tensor>();
  readonly dropout: number;
  /** By the model's name for their layer. `path` is the adapter's. */
  private readonly factors = new Map<string, { path: string; A?: Tensor; B?: Tensor }>();
  private readonly wholeModules = new Set<string>();
  private loaded?: Loaded;

  private constructor(
    readonly repository: Repository,
    private readonly config: Config,
  ) {
    config.get('peft_type', choice('LORA'));
    this.dropout = config.chance('lora_dropout', 0);
    for (const [key, value] of Object.entries(config.values)) {
      const isHonoured = key === 'init_lora_weights' ? PLAIN_START.test(`${value}`) : KNOWN.test(key);
      if (isOn(value) && !isHonoured) throw config.unsupported(key, 'merge the adapter with PEFT');
    }
    // Checked before any tensor is loaded.
    this.isWhole('');
  }

  /** The adapter that a model's options name, if any. The caller deletes it. */
  static async load(model: Repository, layout: WeightLayout): Promise<Adapter | undefined> {
    const repository = await model.adapter();
    if (!repository) return undefined;
    const adapter = new Adapter(repository, await repository.config(ADAPTER_CONFIG, { required: true }));
    adapter.loaded = await repository.load(ADAPTER_WEIGHTS, {
      names(key) {
        if (/\.lora_(?![AB]\.(default\.)?weight)/.test(key)) throw adapter.misfit(`${show(key)} is not supported`);
        return !key.includes('.original_module.');
      },
      transform(key, stored) {
        const name = layout.rename(pathOf(key)) ?? '';
        const isTransposed = stored.ndim === 2 && !key.includes('.lora_') && layout.isTransposed?.(name);
        return (isTransposed ? stored.transpose(0, 1).contiguous() : stored).to('float32');
      },
    });
    if (!adapter.loaded) throw repository.lacks(ADAPTER_WEIGHTS, PICKLE_ADVICE);
    adapter.sort(layout);
    return adapter;
  }

  delete(): void {
    this.loaded?.delete();
  }

  /** Gives its tensors the model's names. What the model passes over in its own files, it passes over here. */
  private sort(layout: WeightLayout): void {
    for (const [key, tensor] of Object.entries(this.loaded!.tensors)) {
      const stored = pathOf(key);
      const [, path, factor] = /^(.+)\.lora_([AB])\.weight$/.exec(stored) ?? [];
      const name = layout.rename(path ? `${path}.weight` : stored);
      if (!name) continue;
      if (path) this.factors.set(parentOf(name), { ...this.factors.get(parentOf(name)), path, [factor]: tensor });
      else this.replacements.set(name, tensor);
      // Older versions of PEFT matched 'pre_classifier' with 'classifier'.
      if (this.isWhole(stored) || (!path && TASK_HEAD.test(name))) this.wholeModules.add(name);
    }
  }

  /** Whether this tensor is of a copy that PEFT made to train, which is no longer tied to another. */
  unties(name: string): boolean {
    return this.wholeModules.has(name) && !this.config.flag('ensure_weight_tying', false);
  }

  /** Whether PEFT would go on training this tensor of the model. */
  trains(name: string): boolean {
    return this.wholeModules.has(name) || (name.endsWith('.bias') && this.replacements.has(name));
  }

  /** Gives each layer its factors, or throws if they were made for another model. */
  attach({ layers, tensors }: Ledger): void {
    const { config, factors } = this;
    if (factors.size === 0) throw this.misfit("none of its factors is for one of the model's layers");
    const lacking = [...tensors.keys()].find((name) => this.isWhole(name) && !this.replacements.has(name));
    if (lacking) throw this.misfit(`it lacks ${show(lacking)}, of its modules_to_save`);
    for (const [name, { path, A: down, B: up }] of factors) {
      const layer = layers.get(name);
      if (!layer) throw this.misfit(`the model has no linear layer ${show(path)}`);
      if (!this.isTarget(path)) throw this.misfit(`${show(path)} has factors, but is no target`);
      const rank = this.settingOf(path, 'rank_pattern', 'r');
      const [outputs, inputs] = layer.weight.shape;
      const found = `[${down?.shape}] and [${up?.shape}]`;
      const needed = `[${rank},${inputs}] and [${outputs},${rank}]`;
      if (found !== needed) throw this.misfit(`the factors of ${show(path)} have shapes ${found}, not ${needed}`);
      // An adapter for a model with fewer blocks fits in every other way.
      const [nextName, nextPath] = [name, path].map((text) => text.replace(/(?<=\.)\d+(?=\.)/, (at) => `${+at + 1}`));
      if (layers.has(nextName) && !factors.has(nextName) && this.isTarget(nextPath)) {
        throw this.misfit(`it has no factors for ${show(nextPath)}`);
      }
      const divisor = config.flag('use_rslora', false) ? Math.sqrt(rank) : rank;
      layer.lowRank = { down: down!, up: up!, scale: this.settingOf(path, 'alpha_pattern', 'lora_alpha') / divisor };
    }
  }

  private misfit(reason: string): FormatError {
    return new FormatError(`${this.repository.op}: the adapter does not fit this model: ${reason}`);
  }

  private settingOf(path: string, patternsKey: string, key: string): number {
    const patterns = this.config.section(patternsKey);
    const pattern = Object.keys(patterns.values).find((text) => matches(patterns, `(.*\\.)?(${text})`, path));
    return pattern === undefined ? this.config.number(key, 8) : patterns.number(pattern);
  }

  private isWhole(path: string): boolean {
    return [this.config.get('modules_to_save', NAMES, [])].flat().some((name) => `.${path}.`.includes(`.${name}.`));
  }

  private isTarget(path: string): boolean {
    const { config } = this;
    const [targets, excluded] = ['target_modules', 'exclude_modules'].map((key) => config.get(key, NAMES, []));
    const isIn = (names: string | string[]) =>
      isString(names)
        ? names === 'all-linear' || matches(config, names, path)
        : names.some((name) => `.${path}`.endsWith(`.${name}`));
    const blocks = [config.values.layers_to_transform ?? []].flat();
    const isInBlocks = blocks.length === 0 || blocks.includes(Number(/\.(\d+)\./.exec(path)?.[1]));
    return isIn(targets) && (isInBlocks || targets.includes(path)) && !isIn(excluded) && !this.isWhole(path);
  }
}
