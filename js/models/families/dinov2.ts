// DINOv2: a ViT for pictures of any size, with a learned gain on each part of a block.
import type { Config } from '../config.js';
import { sizeOf } from '../images/processors.js';
import type { PatchSpec } from '../networks/patches.js';
import type { VisionFamily } from './family.js';
import { vit } from './vit.js';

function fromConfig(config: Config): PatchSpec {
  const { names, dropouts, ...spec } = vit.fromConfig(config);
  const inner = Math.trunc(spec.width * config.number('mlp_ratio', 4));
  const isGated = config.flag('use_swiglu_ffn', false);
  const layers = isGated
    ? { gate: 'mlp.weights_in', up: 'mlp.weights_in', down: 'mlp.weights_out' }
    : { up: 'mlp.fc1', down: 'mlp.fc2' };
  return {
    ...spec,
    patch: sizeOf(config, 'patch_size', 14),
    stretches: true,
    classifiesMean: true,
    pooler: undefined,
    inner: isGated ? 8 * Math.ceil(Math.trunc((2 * inner) / 3) / 8) : inner,
    eps: config.number('layer_norm_eps', 1e-6),
    dropouts: {
      embeddings: dropouts!.embeddings,
      attention: dropouts!.attention,
      branch: config.chance('drop_path_rate', 0),
    },
    names: {
      ...names,
      attention: { ...names.attention, normBefore: 'norm1', gain: 'layer_scale1.lambda1' },
      feedForward: { ...layers, normBefore: 'norm2', gain: 'layer_scale2.lambda1' },
    },
  };
}

export const dinov2: VisionFamily = { prefix: 'dinov2', processor: 'Bit', fromConfig };
