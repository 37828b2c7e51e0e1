// A vision transformer, from pixels to hidden states.
import { type Activation, F, scope, ShapeError, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { buildStack, type StackSpec } from '../blocks/stack.js';
import type { Size } from '../images/preprocess.js';
import type { Weights } from '../weights/weights.js';

/** All that tells one vision transformer from another. */
export interface PatchSpec extends StackSpec {
  channels: number;
  /** The size that its positions were learned for. */
  image: Size;
  patch: Size;
  /** Whether it stretches them over a picture of another size. */
  stretches: boolean;
  /** Whether its classifier reads the patches' mean as well as the class token. */
  classifiesMean: boolean;
  /** The layer on the class token that a file without a classifier may hold. */
  pooler?: { width: number; activation: Activation };
}

/** From [batch, channels, height, width] to [batch, 1 + patches, width], with the class token first. */
export type PatchEncoder = (op: string, pixels: Tensor, firstOnly?: boolean) => Tensor;

function checkPixels(op: string, { shape }: Tensor, { channels, image, patch, stretches }: PatchSpec): void {
  const fits = stretches ? shape[2] >= patch[0] && shape[3] >= patch[1] : String(shape.slice(2)) === String(image);
  if (shape.length === 4 && shape[0] > 0 && shape[1] === channels && fits) return;
  const sides = stretches ? 'height, width], with at least one patch' : `${image.join(', ')}]`;
  throw new ShapeError(`${op}: pixels must have shape [batch, ${channels}, ${sides}, not ${show(shape)}`);
}

export function buildPatchEncoder(spec: PatchSpec, weights: Weights): PatchEncoder {
  const { width, channels, image, patch } = spec;
  const learned = image.map((side, axis) => Math.floor(side / patch[axis]));
  const kernel = weights.tensor('embeddings.patch_embeddings.projection.weight', [width, channels, ...patch]);
  const bias = weights.tensor('embeddings.patch_embeddings.projection.bias', [width]);
  const classToken = weights.tensor('embeddings.cls_token', [1, 1, width]);
  const positions = weights.tensor('embeddings.position_embeddings', [1, 1 + learned[0] * learned[1], width]);
  // Only pretraining used it, but a saved model must have it again.
  if (weights.has('embeddings.mask_token')) weights.tensor('embeddings.mask_token', [1, width]);
  const stack = buildStack(weights, spec);

  function positionsOf(size: number[]): Tensor {
    if (String(size) === String(learned)) return positions;
    const grid = positions
      .index(':', '1:')
      .transpose(1, 2)
      .reshape([1, width, ...learned]);
    const stretched = F.interpolate(grid, { size, mode: 'bicubic' }).flatten(2).transpose(1, 2);
    return F.cat([positions.index(':', ':1'), stretched], 1);
  }

  return (op, pixels, firstOnly) => {
    checkPixels(op, pixels, spec);
    const embedded = scope(() => {
      const grid = F.conv2d(pixels, kernel, bias, { stride: patch });
      const tokens = F.cat([classToken.expand([pixels.shape[0], 1, width]), grid.flatten(2).transpose(1, 2)], 1);
      return weights.dropout(tokens.add(positionsOf(grid.shape.slice(2))), spec.dropouts?.embeddings);
    });
    return stack.run(embedded, { firstOnly });
  };
}
