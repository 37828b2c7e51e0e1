// Reads how a model wants its images from transformers' preprocessor_config.json, or from timm's config.
import { choice, guarded } from '../../support/kinds.js';
import { isArrayOf, isCount, isRecord } from '../../support/values.js';
import type { Config } from '../config.js';
import { COUNTS, SHARE } from '../kinds.js';
import type { Preprocessing, Size } from './preprocess.js';

const isFiniteNumber = (value: unknown): value is number => Number.isFinite(value);
const PER_CHANNEL = /* @__PURE__ */ guarded<number[]>(
  'three numbers',
  (value) => isArrayOf(value, isFiniteNumber) && value.length === 3,
);

/** A setting that is a side, or [height, width], or an object of both. */
export function sizeOf(config: Config, key: string, fallback: number): Size {
  const value = config.values[key];
  if (!isRecord(value) && !Array.isArray(value)) return [config.count(key, fallback), config.count(key, fallback)];
  if (isRecord(value)) return [config.section(key).count('height'), config.section(key).count('width')];
  if (value.length !== 2 || !value.every((side) => isCount(side) && side > 0))
    throw config.unsupported(key, 'it must be a height and a width');
  return value as Size;
}

export function timmPreprocessing(config: Config): Preprocessing {
  config.expect({ crop_mode: 'center' });
  const [channels, size, width] = config.get('input_size', COUNTS, [3, 224, 224]);
  if (channels !== 3 || !size || size !== width)
    throw config.unsupported('input_size', 'it must be a square of 3 channels');
  return {
    resized: Math.floor(size / config.get('crop_pct', SHARE, 0.875)),
    size: [size, size],
    // torchvision rounds a half to the even side.
    margin: (surplus) => (surplus >> 1) + Number(surplus % 4 === 3),
    mode: config.get('interpolation', choice('bilinear', 'bicubic'), 'bicubic'),
    full: 255,
    mean: config.get('mean', PER_CHANNEL),
    std: config.get('std', PER_CHANNEL),
  };
}

type Geometry = Pick<Preprocessing, 'resized' | 'size'>;

/** What one of transformers' image processors does where its file is silent. */
interface Processor {
  geometry(config: Config): Geometry;
  /** Pillow's number for a filter: 2 is bilinear, and 3 bicubic. */
  resample: 2 | 3;
  /** Both are 0.5 by default. */
  mean?: number[];
  std?: number[];
}

/** `isSide` tells whether a bare number is for the shorter side, and not for both. */
function resizeThenCrop(
  config: Config,
  side: number,
  { isSide, crops }: { isSide: boolean; crops: boolean },
): Geometry {
  const { size: given } = config.values;
  const sizes = isRecord(given) ? config.section('size') : undefined;
  sizes?.expect({ longest_edge: null, max_height: null });
  let resized: Size | number;
  if (sizes?.has('shortest_edge')) resized = sizes.count('shortest_edge');
  else
    resized = isSide && typeof (given ?? side) === 'number' ? config.count('size', side) : sizeOf(config, 'size', side);
  if (!config.flag('do_center_crop', crops)) {
    if (Array.isArray(resized)) return { resized, size: resized };
    throw config.unsupported('size', 'without do_center_crop it must be a height and a width');
  }
  const size = sizeOf(config, 'crop_size', 224);
  if (size.some((length, axis) => length > (Array.isArray(resized) ? resized[axis] : resized)))
    throw config.unsupported('crop_size', 'it must fit within size');
  return { resized, size };
}

function convNextGeometry(config: Config): Geometry {
  const side = isRecord(config.values.size) ? config.section('size').count('shortest_edge') : config.count('size', 384);
  const size: Size = [side, side];
  return { resized: side < 384 ? Math.floor(side / config.get('crop_pct', SHARE, 0.875)) : size, size };
}

const PROCESSORS = {
  ConvNext: { geometry: convNextGeometry, resample: 3 },
  ViT: { geometry: (config) => resizeThenCrop(config, 224, { isSide: false, crops: false }), resample: 2 },
  DeiT: { geometry: (config) => resizeThenCrop(config, 256, { isSide: false, crops: true }), resample: 3 },
  Bit: {
    geometry: (config) => resizeThenCrop(config, 224, { isSide: true, crops: true }),
    resample: 3,
    mean: [0.48145466, 0.4578275, 0.40821073],
    std: [0.26862954, 0.26130258, 0.27577711],
  },
} satisfies Record<string, Processor>;

export type ProcessorName = keyof typeof PROCESSORS;

function processorOf(config: Config, fallback: ProcessorName): Processor {
  const key = config.has('image_processor_type') ? 'image_processor_type' : 'feature_extractor_type';
  const name = String(config.values[key] ?? fallback).replace(/(ImageProcessor(Fast|Pil)?|FeatureExtractor)$/, '');
  if (Object.hasOwn(PROCESSORS, name)) return PROCESSORS[name as ProcessorName];
  throw config.unsupported(key, `it must be that of ${Object.keys(PROCESSORS).join(', ')}`);
}

/** `fallback` is the processor that transformers takes for this family where the file names none. */
export function transformersPreprocessing(config: Config, fallback: ProcessorName): Preprocessing {
  const { geometry, resample, mean = [0.5, 0.5, 0.5], std = [0.5, 0.5, 0.5] } = processorOf(config, fallback);
  config.expect({ do_resize: true, do_pad: false });
  const normalizes = config.flag('do_normalize', true);
  const perChannel = (key: string, preset: number[]) =>
    isFiniteNumber(config.values[key]) ? Array(3).fill(config.values[key]) : config.get(key, PER_CHANNEL, preset);
  return {
    ...geometry(config),
    margin: (surplus) => surplus >> 1,
    mode: config.get('resample', choice(2, 3), resample) === 2 ? 'bilinear' : 'bicubic',
    full: config.flag('do_rescale', true) ? 1 / config.number('rescale_factor', 1 / 255) : 1,
    mean: normalizes ? perChannel('image_mean', mean) : [0, 0, 0],
    std: normalizes ? perChannel('image_std', std) : [1, 1, 1],
  };
}
