import { ArgumentError, F, scope } from '../../index.js';
import type { Optional, Sizes, Tensor } from '../../index.js';
import type { Parameter } from '../../runtime/parameters.js';
import {
  choice,
  dtypeOption,
  flag,
  kind,
  positiveInteger,
  randomOption,
  show,
  signature,
  sizesFrom,
} from '../arguments.js';
import { building, Layer, uniformByFanIn } from '../layer.js';
import type { InitOptions } from '../layer.js';
import type { Module } from '../module.js';
import { label, unless } from '../printing.js';

/** The options of `Conv1d` and `Conv2d`. */
export interface Conv2dOptions extends InitOptions {
  /** Default: 1. */
  stride?: Sizes;
  /** Added on each side. `'same'` keeps the image's size. Default: 0. */
  padding?: Sizes | 'same' | 'valid';
  /** Default: 1. */
  dilation?: Sizes;
  /** It divides both channel counts. Default: 1. */
  groups?: number;
  /** Whether to add a bias. Default: true. */
  bias?: boolean;
  /** What the padding holds. Default: `'zeros'`. */
  paddingMode?: 'zeros' | 'reflect' | 'replicate' | 'circular';
}

/** The options of `ConvTranspose1d` and `ConvTranspose2d`. */
export interface ConvTransposeOptions extends Omit<Conv2dOptions, 'padding' | 'paddingMode'> {
  /** Cropped from each side. Default: 0. */
  padding?: Sizes;
  /** Added to the end of each axis. Default: 0. */
  outputPadding?: Sizes;
}

function parseFilters<const Extra extends readonly Parameter[]>(
  op: string,
  axes: number,
  args: unknown[],
  extra: Extra,
) {
  const size = sizesFrom(1, axes);
  const ones = Array<number>(axes).fill(1);
  const [inputs, outputs, kernel, stride, dilation, groups, hasBias, dtype, random, ...more] = signature(
    op,
    [positiveInteger('inChannels'), positiveInteger('outChannels'), size('kernelSize')],
    [
      size('stride', ones),
      size('dilation', ones),
      positiveInteger('groups', 1),
      flag('bias', true),
      dtypeOption,
      randomOption,
      ...extra,
    ],
  )(args);
  if (inputs % groups !== 0 || outputs % groups !== 0) {
    throw new ArgumentError(`${op}: ${groups} groups do not divide ${inputs} and ${outputs} channels`);
  }
  return [{ inputs, outputs, kernel, stride, dilation, groups, hasBias, dtype, random }, more] as const;
}

type Filters = ReturnType<typeof parseFilters>[0];

/** The weight is [rows, columns / groups, ...kernel]. */
function addFilters(module: Module, filters: Filters, rows: number, columns: number): [Tensor, Tensor | null] {
  const { outputs, kernel, groups, hasBias, dtype, random } = filters;
  const fanIn = kernel.reduce((a, b) => a * b, columns / groups);
  const draw = (name: string, shape: number[]) =>
    building(module, () => module.addParameter(name, uniformByFanIn(shape, fanIn, { dtype, random })));
  return [draw('weight', [rows, columns / groups, ...kernel]), hasBias ? draw('bias', [outputs]) : null];
}

function labelFilters(
  module: Module,
  type: Record<string, unknown>,
  { inputs, outputs, kernel, stride, dilation, groups, hasBias }: Filters,
  { padding, outputPadding, paddingMode }: Record<string, unknown>,
): void {
  const options = {
    kernel_size: kernel,
    stride,
    padding: unless(0, padding),
    dilation: unless(1, dilation),
    output_padding: unless(0, outputPadding),
    groups: unless(1, groups),
    bias: unless(true, hasBias),
    padding_mode: unless('zeros', paddingMode),
  };
  label(module, type, options, [inputs, outputs]);
}

/** What `Conv1d` and `Conv2d` share. The weight and the bias start uniform within ±1/√(the size of one filter). */
export abstract class Convolution extends Layer {
  /** [outChannels, inChannels / groups, ...kernelSize], borrowed. */
  readonly weight: Tensor;
  /** [outChannels], borrowed. */
  readonly bias: Tensor | null;
  readonly #convolve: (input: Tensor) => Tensor;

  /** @internal */
  constructor(type: Record<string, unknown>, axes: 1 | 2, args: unknown[]) {
    const [op] = Object.keys(type);
    const margin = kind((value, op, name) =>
      value === 'same' || value === 'valid' ? value : sizesFrom(0, axes).parse(value, op, name),
    );
    const [filters, [padding, mode]] = parseFilters(op, axes, args, [
      margin('padding', Array<number>(axes).fill(0)),
      choice('zeros', 'reflect', 'replicate', 'circular')('paddingMode', 'zeros'),
    ]);
    const { inputs, outputs, kernel, stride, dilation, groups } = filters;
    if (padding === 'same' && stride.some((step) => step > 1)) {
      throw new ArgumentError(`${op}: padding 'same' needs a stride of 1, not ${show(stride)}`);
    }
    super();
    [this.weight, this.bias] = addFilters(this, filters, outputs, inputs);
    labelFilters(this, type, filters, { padding, paddingMode: mode });

    const convolve = (input: Tensor, padding: Conv2dOptions['padding']) =>
      (axes === 1 ? F.conv1d : F.conv2d)(input, this.weight, this.bias, { stride, padding, dilation, groups });
    if (mode === 'zeros' || padding === 'valid') {
      this.#convolve = (input) => convolve(input, padding);
      return;
    }
    const totals = kernel.map((size, axis) => (padding === 'same' ? dilation[axis] * (size - 1) : 2 * padding[axis]));
    const margins = totals.reverse().flatMap((total) => [total >> 1, total - (total >> 1)]);
    this.#convolve = (input) => scope(() => convolve(F.pad(input, margins, { mode }), 0));
  }

  protected compute(input: Tensor): Tensor {
    return this.#convolve(input);
  }
}

/** A convolution over [batch, channels, length], or over one sequence. */
export class Conv1d extends Convolution {
  constructor(inChannels: number, outChannels: number, kernelSize: Sizes, ...rest: Optional<Sizes, Conv2dOptions>) {
    super({ Conv1d }, 1, [inChannels, outChannels, kernelSize, ...rest]);
  }
}

/** A convolution over [batch, channels, height, width], or over one image. */
export class Conv2d extends Convolution {
  constructor(inChannels: number, outChannels: number, kernelSize: Sizes, ...rest: Optional<Sizes, Conv2dOptions>) {
    super({ Conv2d }, 2, [inChannels, outChannels, kernelSize, ...rest]);
  }
}

/** What `ConvTranspose1d` and `ConvTranspose2d` share. */
export abstract class TransposedConvolution extends Layer {
  /** [inChannels, outChannels / groups, ...kernelSize], borrowed. */
  readonly weight: Tensor;
  /** [outChannels], borrowed. */
  readonly bias: Tensor | null;
  readonly #convolve: (input: Tensor) => Tensor;

  /** @internal */
  constructor(type: Record<string, unknown>, axes: 1 | 2, args: unknown[]) {
    const margin = (name: string) => sizesFrom(0, axes)(name, Array<number>(axes).fill(0));
    const [op] = Object.keys(type);
    const [filters, [padding, outputPadding]] = parseFilters(op, axes, args, [
      margin('padding'),
      margin('outputPadding'),
    ]);
    const { inputs, outputs, stride, dilation, groups } = filters;
    super();
    [this.weight, this.bias] = addFilters(this, filters, inputs, outputs);
    labelFilters(this, type, filters, { padding, outputPadding });
    const geometry = { stride, padding, outputPadding, dilation, groups };
    const convolve = axes === 1 ? F.convTranspose1d : F.convTranspose2d;
    this.#convolve = (input) => convolve(input, this.weight, this.bias, geometry);
  }

  protected compute(input: Tensor): Tensor {
    return this.#convolve(input);
  }
}

type Transposed = [
  inChannels: number,
  outChannels: number,
  kernelSize: Sizes,
  ...Optional<Sizes, ConvTransposeOptions>,
];

/** The transpose of `Conv1d`, which lengthens a sequence. */
export class ConvTranspose1d extends TransposedConvolution {
  constructor(...args: Transposed) {
    super({ ConvTranspose1d }, 1, args);
  }
}

/** The transpose of `Conv2d`, which enlarges an image. */
export class ConvTranspose2d extends TransposedConvolution {
  constructor(...args: Transposed) {
    super({ ConvTranspose2d }, 2, args);
  }
}
