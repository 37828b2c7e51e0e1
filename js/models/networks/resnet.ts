// A ResNet's convolutions, with their batch norms folded in.
import { F, FormatError, scope, type Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { throughLayers } from '../blocks/layers.js';
import type { Preprocessing } from '../images/preprocess.js';
import type { Weights } from '../weights/weights.js';

/** The names of a convolution and of the batch norm after it. */
export type UnitNames = [convolution: string, norm: string];

export interface ResNetSpec {
  stem: UnitNames;
  /** Stages, blocks and a block's units count from 0. */
  unit(stage: number, block: number, unit: number): UnitNames;
  shortcut(stage: number, block: number): UnitNames;
  classifier: string;
  /** The blocks in each stage. */
  depths: number[];
  unitsPerBlock: number;
  /** The unit of a stage's first block that halves the image. */
  stridedUnit: number;
  firstStageStride: number;
  preprocessing: Preprocessing;
  labels?: string[];
  problemType?: string;
}

export interface ResNetBody {
  /** From [batch, 3, height, width] to [batch, channels]. Call it in a scope. */
  run(pixels: Tensor): Tensor;
  channels: number;
}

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

export function buildResNet(spec: ResNetSpec, weights: Weights): ResNetBody {
  const stem = foldUnit(weights, spec.stem, 3, 2);
  const blocks: Block[] = [];
  const channels = () => (blocks.at(-1)?.units.at(-1) ?? stem).weight.shape[0];
  spec.depths.forEach((depth, stage) => {
    for (let index = 0; index < depth; index++) blocks.push(foldBlock(weights, spec, [stage, index], channels()));
  });
  return {
    run(pixels) {
      const pooled = scope(() =>
        F.maxPool2d(convolve(pixels, stem, { activation: 'relu' }), 3, { stride: 2, padding: 1 }),
      );
      return throughLayers(pooled, blocks, applyBlock).mean([2, 3]);
    },
    channels: channels(),
  };
}
