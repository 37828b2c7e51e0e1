import { F, scope, ShapeError, Tensor } from '../../index.js';
import type { Optional, Weight } from '../../index.js';
import {
  dtypeOption,
  flag,
  kind,
  parameter,
  positiveInteger,
  randomOption,
  show,
  signature,
  weight,
} from '../arguments.js';
import { building, Layer, uniformByFanIn } from '../layer.js';
import type { InitOptions } from '../layer.js';
import { label } from '../printing.js';

/** The options of `Linear`. */
export interface LinearOptions extends InitOptions {
  /** Whether to add a bias. Default: true. */
  bias?: boolean;
}

const parse = signature(
  'Linear',
  [positiveInteger('inFeatures'), positiveInteger('outFeatures')],
  [flag('bias', true), dtypeOption, randomOption],
);
const givenWeight = kind<Weight>((value, op, name) =>
  (value instanceof Tensor ? parameter : weight).parse(value, op, name),
);
const parseFrom = signature('Linear.from', [givenWeight('weight')], [parameter('bias')]);

/** How `Linear.from` passes its tensors to the constructor. */
class Given {
  constructor(
    readonly weight: Weight,
    readonly bias: Tensor | undefined,
  ) {}
}

function drawn(args: unknown[]): Given {
  const [inputs, outputs, hasBias, dtype, random] = parse(args);
  const draw = (...shape: number[]) => uniformByFanIn(shape, inputs, { dtype, random });
  return new Given(draw(outputs, inputs), hasBias ? draw(outputs) : undefined);
}

/** @internal What `lora` adds to a layer: `scale` times the product of two factors. */
export interface LowRank {
  down: Tensor;
  up: Tensor;
  scale: number;
  /** Applies the dropout of their input that holds now. */
  drop(input: Tensor): Tensor;
}

/** @internal By layer. */
export const adaptations = new WeakMap<object, LowRank>();

function adapted({ down, up, scale, drop }: LowRank, input: Tensor, output: Tensor): Tensor {
  const narrowed = F.linear(drop(input).to(down.dtype), down).mul(scale);
  return F.linear(narrowed, up, { residual: output }).to(output.dtype);
}

/** `input @ weightᵀ + bias`, over the last axis. */
export class Linear<W extends Weight = Tensor> extends Layer {
  /** [outFeatures, inFeatures], borrowed. */
  readonly weight: W;
  /** [outFeatures], borrowed. */
  readonly bias: Tensor | null;

  /** Draws the weight and the bias uniformly within ±1/√inFeatures. */
  constructor(inFeatures: number, outFeatures: number, ...options: Optional<boolean, LinearOptions>);
  /** @internal */
  constructor(given: Given);
  constructor(...args: unknown[]) {
    super();
    [this.weight, this.bias] = building(this, () => {
      const { weight, bias } = args[0] instanceof Given ? args[0] : drawn(args);
      const held = weight instanceof Tensor ? this.addParameter('weight', weight) : this.addBuffer('weight', weight);
      return [held as W, bias ? this.addParameter('bias', bias) : null] as const;
    });
    const [outputs, inputs] = this.weight.shape;
    label(this, { Linear }, { in_features: inputs, out_features: outputs, bias: this.bias !== null });
  }

  /**
   * A layer that takes over `weight` [outFeatures, inFeatures] and `bias`. A sparse or quantized weight is in the state
   * dict but is not a parameter: gradients pass through it.
   */
  static from<W extends Weight>(weight: W, ...rest: Optional<Tensor | null, { bias?: Tensor | null }>): Linear<W> {
    const [{ shape }, bias] = parseFrom([weight, ...rest]);
    if (shape.length !== 2) throw new ShapeError(`Linear.from: weight must have two axes, not shape ${show(shape)}`);
    if (bias && (bias.ndim !== 1 || bias.size !== shape[0])) {
      throw new ShapeError(`Linear.from: bias ${show(bias.shape)} does not fit weight ${show(shape)}`);
    }
    return new Linear<W>(new Given(weight, bias));
  }

  /** The size of the input's last axis. */
  get inFeatures(): number {
    return this.weight.shape[1];
  }

  /** The size of the output's last axis. */
  get outFeatures(): number {
    return this.weight.shape[0];
  }

  protected compute(input: Tensor): Tensor {
    const lowRank = adaptations.get(this);
    const product = () => F.linear(input, this.weight, this.bias);
    return lowRank ? scope(() => adapted(lowRank, input, product())) : product();
  }
}
