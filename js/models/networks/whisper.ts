// Whisper's layers.
import { F, scope, type Tensor } from '../../index.js';
import type { Memory } from '../blocks/attention.js';
import { buildStack, type Pass, type StackSpec } from '../blocks/stack.js';
import type { WeightLayout } from '../weights/layout.js';
import type { Weights } from '../weights/weights.js';

export interface WhisperSpec {
  mels: number;
  /** Of the encoder. Each stands for `STRIDE` frames of features. */
  positions: number;
  vocabulary: number;
  context: number;
  tied: boolean;
  encoder: StackSpec;
  decoder: StackSpec;
  layout: WeightLayout;
}

/** The frames in one position of the encoder, and in one step of the timestamps. */
export const STRIDE = 2;

export interface WhisperNetwork {
  /** The encoder, in steps between which a caller may pause. The first takes features of [batch, mels, frames]. */
  encoderSteps: ((x: Tensor) => Tensor)[];
  remember(encoded: Tensor): Memory[];
  /** From ids of [batch, tokens] to logits. */
  decode(ids: Tensor, pass: Pass): Tensor;
}

export function buildWhisper(spec: WhisperSpec, weights: Weights): WhisperNetwork {
  const { width, dropouts } = spec.encoder;
  const [first, second] = [spec.mels, width].map((inputs, at) => {
    const weight = weights.tensor(`encoder.conv${at + 1}.weight`, [width, inputs, 3]);
    const bias = weights.tensor(`encoder.conv${at + 1}.bias`, [width]);
    return (x: Tensor) => F.gelu(F.conv1d(x, weight, bias, { padding: 1, stride: at ? STRIDE : 1 }));
  });
  const times = weights.tensor('encoder.embed_positions.weight', [spec.positions, width]);
  const places = weights.tensor('decoder.embed_positions.weight', [spec.context, width]);
  const names = { words: 'decoder.embed_tokens', head: 'proj_out' };
  const { words, head } = weights.wordsAndHead(names, [spec.vocabulary, width], spec.tied);
  const [encoder, decoder] = [spec.encoder, spec.decoder].map((stack) => buildStack(weights, stack));
  const placed = (x: Tensor, positions: Tensor) => weights.dropout(x.add(positions), dropouts?.embeddings);
  return {
    encoderSteps: [
      (features) => placed(second(first(features)).transpose(1, 2).contiguous(), times),
      ...Array.from({ length: spec.encoder.layers }, (_, block) => (x: Tensor) => encoder.run(x, { block })),
    ],
    remember: decoder.remember,
    decode(ids, pass) {
      const embedded = scope(() =>
        placed(weights.lookUp(ids, words), places.narrow(0, pass.cache?.length ?? 0, ids.shape[1])),
      );
      return head(decoder.run(embedded, pass));
    },
  };
}
