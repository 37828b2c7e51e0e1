// What the files of sentence-transformers say about turning a text into one vector.
import { type Activation, F, FormatError, Tensor } from '../../index.js';
import { joinBytes } from '../../support/bytes.js';
import { text } from '../../support/kinds.js';
import { keysOf, show } from '../../support/values.js';
import { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { safetensorsFile } from '../tuning/files.js';
import type { Weights } from '../weights/weights.js';

/** From one text's [tokens, width] to [width], in the order in which several are joined. */
const POOLINGS = {
  cls: (tokens: Tensor) => tokens.index(0),
  max: (tokens: Tensor) => tokens.amax({ dims: [0] }),
  mean: (tokens: Tensor) => tokens.mean(0),
  mean_sqrt_len_tokens: (tokens: Tensor) => tokens.sum(0).div(Math.sqrt(tokens.shape[0])),
  weightedmean(tokens: Tensor) {
    const places = Tensor.arange(1, tokens.shape[0] + 1);
    return places.div(places.sum()).matmul(tokens);
  },
  lasttoken: (tokens: Tensor) => tokens.index(-1),
};
const ACTIVATIONS = { Identity: undefined, Tanh: 'tanh', ReLU: 'relu', GELU: 'gelu', Sigmoid: 'sigmoid' } as const;

/** A layer after the pooling. Its values wait outside the heap until the model is built. */
interface Dense {
  shape: [outputs: number, inputs: number];
  weight: Float32Array;
  bias?: Float32Array;
  activation?: Activation;
}

export interface SentenceSettings {
  poolings: (keyof typeof POOLINGS)[];
  /** What follows the pooling, in order. */
  steps: (Dense | 'normalize')[];
  /** The length of an embedding. */
  size: number;
  maxTokens: number;
  lowerCase: boolean;
  /** Put before every text. */
  prompt: string;
}

function poolingsOf(config: Config): SentenceSettings['poolings'] {
  const modes = keysOf(POOLINGS);
  const { pooling_mode: named } = config.values;
  if (named != null) {
    const asked = [named].flat() as typeof modes;
    if (asked.length > 0 && asked.every((mode) => modes.includes(mode))) return asked;
    throw config.unsupported('pooling_mode', `it must be among ${show(modes)}`);
  }
  // Older files have a flag for each.
  const flags = Object.keys(config.values).filter((key) => key.startsWith('pooling_mode_') && config.values[key]);
  const isOf = (key: string, mode: string) => RegExp(`^pooling_mode_${mode}(_tokens?)?$`).test(key);
  const unknown = flags.find((key) => !modes.some((mode) => isOf(key, mode)));
  if (unknown) throw config.unsupported(unknown, '');
  return flags.length > 0 ? modes.filter((mode) => flags.some((key) => isOf(key, mode))) : ['mean'];
}

async function loadDense(repository: Repository, path: string, inputs: number): Promise<Dense> {
  const config = await repository.config(`${path}/config.json`, { required: true });
  const vector = 'sentence_embedding';
  config.expect({ in_features: inputs, use_residual: false, module_input_name: vector, module_output_name: vector });
  const name = config.get('activation_function', text, 'Tanh').split('.').at(-1) as keyof typeof ACTIVATIONS;
  if (!keysOf(ACTIVATIONS).includes(name)) throw config.unsupported('activation_function', '');
  const shape: Dense['shape'] = [config.count('out_features'), inputs];
  const hasBias = config.flag('bias', true);
  const file = `${path}/model.safetensors`;
  const loaded = await repository.load(file, { dtype: 'float32' });
  if (!loaded) throw repository.lacks(file, 'a pytorch_model.bin must be converted to safetensors');
  try {
    const valuesOf = (key: string, needed: number[]) => {
      if (String(loaded.tensors[key]?.shape) === String(needed)) return loaded.tensors[key].toTypedArray('float32');
      throw new FormatError(`${repository.op}: ${file} must hold ${show(key)}, of shape ${show(needed)}`);
    };
    const bias = hasBias ? valuesOf('linear.bias', [shape[0]]) : undefined;
    // It is never trained, so a saved model gets it as it is.
    const entries = Object.entries(loaded.tensors).map(([key, tensor]) => [key, () => tensor] as const);
    repository.smallFiles.set(file, joinBytes(safetensorsFile(entries)));
    return { shape, weight: valuesOf('linear.weight', shape), bias, activation: ACTIVATIONS[name] };
  } finally {
    loaded.delete();
  }
}

/** A plain BERT has none of these files. Then the mean is taken and not normalized, as sentence-transformers does. */
export async function loadSentenceSettings(repository: Repository, width: number): Promise<SentenceSettings> {
  const label = `${repository.op}: modules.json`;
  const modules = (await repository.json('modules.json')) ?? [];
  if (!Array.isArray(modules)) throw new FormatError(`${label} must hold an array, not ${show(modules)}`);
  const encoder = await repository.config('sentence_bert_config.json');
  const general = await repository.config('config_sentence_transformers.json');
  general.expect({ truncate_dim: null });
  const promptName = general.get('default_prompt_name', text, '');
  const settings: SentenceSettings = {
    poolings: ['mean'],
    steps: [],
    size: width,
    maxTokens: encoder.count('max_seq_length', Infinity),
    lowerCase: encoder.flag('do_lower_case', false),
    prompt: promptName && general.section('prompts').get(promptName, text),
  };

  for (const module of modules.map((values) => new Config(label, values))) {
    const type = module.get('type', text).split('.').at(-1);
    const path = module.get('path', text, '');
    if (type === 'Transformer') module.expect({ path: '' });
    else if (type === 'Normalize') settings.steps.push('normalize');
    else if (type === 'Pooling' && settings.steps.length === 0) {
      const config = await repository.config(`${path}/config.json`, { required: true });
      if (settings.prompt) config.expect({ include_prompt: true });
      settings.poolings = poolingsOf(config);
      settings.size = width * settings.poolings.length;
    } else if (type === 'Dense' && path) {
      const dense = await loadDense(repository, path, settings.size);
      settings.steps.push(dense);
      [settings.size] = dense.shape;
    } else throw module.unsupported('type', 'only Transformer and Pooling modules are, and then Dense and Normalize');
  }
  return settings;
}

/** From each text's hidden states to the embeddings, as [texts, size]. */
export function buildPooling(weights: Weights, { poolings, steps }: SentenceSettings): (texts: Tensor[]) => Tensor {
  const layers = steps.map((step) => {
    if (step === 'normalize') return (x: Tensor) => F.normalize(x);
    const { shape, activation } = step;
    const weight = weights.derive([], () => Tensor.from(step.weight, { shape }));
    const bias = step.bias ? weights.derive([], () => Tensor.from(step.bias!)) : null;
    return (x: Tensor) => F.linear(x, weight, bias, { activation });
  });
  const pool = (tokens: Tensor) => F.cat(poolings.map((mode) => POOLINGS[mode](tokens)));
  return (texts) => layers.reduce((x, layer) => layer(x), F.stack(texts.map(pool)));
}
