// Reads the description of a ResNet from timm's files or from transformers'.
import { choice } from '../../support/kinds.js';
import { isArrayOf, isString } from '../../support/values.js';
import type { Config } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { timmPreprocessing, transformersPreprocessing } from '../images/processors.js';
import { COUNTS } from '../kinds.js';
import { storedProblem } from '../labels.js';
import type { ResNetSpec, UnitNames } from '../networks/resnet.js';

/** timm's config names only the architecture, and the number in that name fixes the blocks. */
const TIMM_DEPTHS: Record<string, [unitsPerBlock: number, depths: number[]]> = {
  18: [2, [2, 2, 2, 2]],
  34: [2, [3, 4, 6, 3]],
  26: [3, [2, 2, 2, 2]],
  50: [3, [3, 4, 6, 3]],
  101: [3, [3, 4, 23, 3]],
  152: [3, [3, 8, 36, 3]],
};

function timm(config: Config): ResNetSpec {
  const depth = /^(?:resnet(\d+)|wide_resnet(\d+)_2|resnext(\d+)_\d+x\d+d)$/.exec(String(config.values.architecture));
  const blocks = depth && TIMM_DEPTHS[depth[1] ?? depth[2] ?? depth[3]];
  if (!blocks) throw config.unsupported('architecture', 'only the plain resnet, wide_resnet and resnext models are');
  config.expect({ global_pool: 'avg' });
  const overrides = config.section('model_args');
  for (const key of Object.keys(overrides.values)) if (key !== 'num_classes') overrides.expect({ [key]: null });
  const [unitsPerBlock, depths] = blocks;
  const block = (stage: number, index: number) => `layer${stage + 1}.${index}`;
  const labels = config.values.label_names;
  return {
    stem: ['conv1', 'bn1'],
    unit: (stage, index, unit) => [`${block(stage, index)}.conv${unit + 1}`, `${block(stage, index)}.bn${unit + 1}`],
    shortcut: (stage, index) => [`${block(stage, index)}.downsample.0`, `${block(stage, index)}.downsample.1`],
    classifier: 'fc',
    depths,
    unitsPerBlock,
    stridedUnit: unitsPerBlock - 2,
    firstStageStride: 1,
    preprocessing: timmPreprocessing(config.section('pretrained_cfg')),
    labels: isArrayOf(labels, isString) ? labels : undefined,
  };
}

function transformers(config: Config, processor: Config): ResNetSpec {
  const isBottleneck = config.get('layer_type', choice('basic', 'bottleneck'), 'bottleneck') === 'bottleneck';
  const names = (name: string): UnitNames => [`resnet.${name}.convolution`, `resnet.${name}.normalization`];
  const labels = Object.values(config.section('id2label').values);
  return {
    stem: names('embedder.embedder'),
    unit: (stage, block, unit) => names(`encoder.stages.${stage}.layers.${block}.layer.${unit}`),
    shortcut: (stage, block) => names(`encoder.stages.${stage}.layers.${block}.shortcut`),
    classifier: 'classifier.1',
    depths: config.get('depths', COUNTS, [3, 4, 6, 3]),
    unitsPerBlock: isBottleneck ? 3 : 2,
    stridedUnit: Number(isBottleneck && !config.flag('downsample_in_bottleneck', false)),
    firstStageStride: config.flag('downsample_in_first_stage', false) ? 2 : 1,
    preprocessing: transformersPreprocessing(processor, 'ConvNext'),
    labels: labels.length > 0 ? labels.map(String) : undefined,
    problemType: storedProblem(config),
  };
}

export async function loadResNetSpec(repository: Repository): Promise<ResNetSpec> {
  const config = await repository.config('config.json', { required: true });
  if (config.has('architecture')) return timm(config);
  config.get('model_type', choice('resnet'));
  config.expect({ hidden_act: 'relu', num_channels: 3, quantization_config: null, auto_map: null });
  return transformers(config, await repository.config('preprocessor_config.json', { required: true }));
}
