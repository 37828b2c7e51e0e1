import { F } from '../../index.js';
import type { Optional, Random, Tensor } from '../../index.js';
import { choice, finite, fraction, integer, randomOption, requireNoArguments, signature } from '../arguments.js';
import { anotherHandle, Layer } from '../layer.js';
import { float, label, quoted } from '../printing.js';

/** Gives another handle on its input. It holds the place of a layer that is not wanted. */
export class Identity extends Layer {
  constructor(...surplus: []) {
    requireNoArguments('Identity', surplus);
    super();
    label(this, { Identity });
  }

  protected compute(input: Tensor): Tensor {
    return anotherHandle(input);
  }
}

/** Applies `F.relu`. */
export class ReLU extends Layer {
  constructor(...surplus: []) {
    requireNoArguments('ReLU', surplus);
    super();
    label(this, { ReLU });
  }

  protected compute(input: Tensor): Tensor {
    return F.relu(input);
  }
}

/** Applies `F.silu`. */
export class SiLU extends Layer {
  constructor(...surplus: []) {
    requireNoArguments('SiLU', surplus);
    super();
    label(this, { SiLU });
  }

  protected compute(input: Tensor): Tensor {
    return F.silu(input);
  }
}

/** Applies `F.tanh`. */
export class Tanh extends Layer {
  constructor(...surplus: []) {
    requireNoArguments('Tanh', surplus);
    super();
    label(this, { Tanh });
  }

  protected compute(input: Tensor): Tensor {
    return F.tanh(input);
  }
}

/** Applies `F.sigmoid`. */
export class Sigmoid extends Layer {
  constructor(...surplus: []) {
    requireNoArguments('Sigmoid', surplus);
    super();
    label(this, { Sigmoid });
  }

  protected compute(input: Tensor): Tensor {
    return F.sigmoid(input);
  }
}

type Approximation = 'none' | 'tanh' | 'quick' | 'fast';

/** Applies `F.gelu`. */
export class GELU extends Layer {
  readonly #approximate: Approximation;

  constructor(...options: Optional<Approximation, { approximate?: Approximation }>) {
    const approximation = choice<Approximation>('none', 'tanh', 'quick', 'fast');
    const [approximate] = signature('GELU', [], [approximation('approximate', 'none')])(options);
    super();
    label(this, { GELU }, { approximate: quoted(approximate) });
    this.#approximate = approximate;
  }

  protected compute(input: Tensor): Tensor {
    return F.gelu(input, this.#approximate);
  }
}

/** Applies `F.leakyRelu`. `negativeSlope` is 0.01 by default. */
export class LeakyReLU extends Layer {
  readonly #negativeSlope: number;

  constructor(...options: Optional<number, { negativeSlope?: number }>) {
    const [negativeSlope] = signature('LeakyReLU', [], [finite('negativeSlope', 0.01)])(options);
    super();
    this.#negativeSlope = negativeSlope;
    label(this, { LeakyReLU }, { negative_slope: float(negativeSlope) });
  }

  protected compute(input: Tensor): Tensor {
    return F.leakyRelu(input, this.#negativeSlope);
  }
}

/** Applies `F.elu`. `alpha` is 1 by default. */
export class ELU extends Layer {
  readonly #alpha: number;

  constructor(...options: Optional<number, { alpha?: number }>) {
    const [alpha] = signature('ELU', [], [finite('alpha', 1)])(options);
    super();
    this.#alpha = alpha;
    label(this, { ELU }, { alpha: float(alpha) });
  }

  protected compute(input: Tensor): Tensor {
    return F.elu(input, this.#alpha);
  }
}

/** Applies `F.softmax` along `dim`: by default, the last axis. */
export class Softmax extends Layer {
  readonly #dim: number;

  constructor(...options: Optional<number, { dim?: number }>) {
    const [dim] = signature('Softmax', [], [integer('dim', -1)])(options);
    super();
    this.#dim = dim;
    label(this, { Softmax }, { dim });
  }

  protected compute(input: Tensor): Tensor {
    return F.softmax(input, this.#dim);
  }
}

/** Merges the axes from `startDim` to `endDim`: by default, all but the batch. */
export class Flatten extends Layer {
  readonly #axes: [number, number];

  constructor(...axes: [startDim?: number, endDim?: number] | [{ startDim?: number; endDim?: number }]) {
    const parsed = signature('Flatten', [], [integer('startDim', 1), integer('endDim', -1)], 2)(axes);
    super();
    this.#axes = parsed;
    label(this, { Flatten }, { start_dim: parsed[0], end_dim: parsed[1] });
  }

  protected compute(input: Tensor): Tensor {
    return F.flatten(input, ...this.#axes);
  }
}

/** The options of `Dropout`. */
export interface DropoutOptions {
  /** The chance that an element is dropped. Default: 0.5. */
  p?: number;
  /** The stream that chooses them. Default: the one that `Random.seed` seeds. */
  random?: Random;
}

/** In training mode, zeroes elements at random and scales up the rest. In evaluation mode it changes nothing. */
export class Dropout extends Layer {
  readonly #options: DropoutOptions;

  constructor(...options: Optional<number, DropoutOptions>) {
    const [p, random] = signature('Dropout', [], [fraction('p', 0.5), randomOption])(options);
    super();
    this.#options = { p, random };
    label(this, { Dropout }, { p: float(p), inplace: false });
  }

  protected compute(input: Tensor): Tensor {
    return this.training ? F.dropout(input, this.#options) : anotherHandle(input);
  }
}
