import { F, scope } from '../../index.js';
import type { Optional, Tensor } from '../../index.js';
import {
  choice,
  dtypeOption,
  flag,
  fraction,
  guarded,
  kind,
  nonNegative,
  positiveInteger,
  randomOption,
  requireAlive,
  signature,
  tensor,
} from '../arguments.js';
import { building } from '../layer.js';
import type { InitOptions } from '../layer.js';
import { Module, partOf } from '../module.js';
import { label } from '../printing.js';
import { MultiheadAttention } from './attention.js';
import type { AttentionMasks } from './attention.js';
import { Linear } from './linear.js';
import { LayerNorm } from './norms.js';
import { Dropout } from './stateless.js';

/** The options of `TransformerEncoderLayer` and `TransformerDecoderLayer`. */
export interface TransformerLayerOptions extends InitOptions {
  /** The size between the two linear layers. Default: 2048. */
  dimFeedforward?: number;
  /** The chance of every dropout in the layer. Default: 0.1. */
  dropout?: number;
  /** Default: `'relu'`. */
  activation?: 'relu' | 'gelu' | ((input: Tensor) => Tensor);
  /** Default: 1e-5. */
  layerNormEps?: number;
  /** Normalizes before each block, not after its residual sum. Default: false. */
  normFirst?: boolean;
  /** Whether the linear layers and the norms have a bias. Default: true. */
  bias?: boolean;
  /** Inputs are always batch-first. */
  batchFirst?: true;
}

/** The masks of `TransformerDecoderLayer`. `mask` and `causal` are for the self-attention. */
export interface DecoderMasks extends AttentionMasks {
  /** Broadcasts to [batch, heads, tokens, memory's tokens]. In a bool mask true means attend. */
  memoryMask?: Tensor | null;
}

type Block = (input: Tensor) => Tensor;

/** What the two layers share: blocks of attention and then two linear layers, each with a norm and a residual sum. */
export abstract class TransformerLayer extends Module {
  /** `self_attn` in the state dict; borrowed, like all its parts. */
  readonly selfAttn: MultiheadAttention;
  /** Widens to `dimFeedforward`. */
  readonly linear1: Linear;
  /** Narrows again. */
  readonly linear2: Linear;
  /** The first block's norm. */
  readonly norm1: LayerNorm;
  /** The second block's norm. */
  readonly norm2: LayerNorm;
  readonly #activate: Block;
  readonly #normFirst: boolean;

  /** @internal */
  constructor(type: Record<string, unknown>, attentions: readonly string[], args: unknown[]) {
    const activation = kind((value, op, name) =>
      typeof value === 'function' ? (value as Block) : F[choice('relu', 'gelu').parse(value, op, name)],
    );
    const [size, heads, inner, p, activate, eps, normFirst, bias, dtype, random] = signature(
      Object.keys(type)[0],
      [positiveInteger('dModel'), positiveInteger('nhead')],
      [
        positiveInteger('dimFeedforward', 2048),
        fraction('dropout', 0.1),
        activation('activation', F.relu),
        nonNegative('layerNormEps', 1e-5),
        flag('normFirst', false),
        flag('bias', true),
        dtypeOption,
        randomOption,
        guarded('true', (value) => value === true)('batchFirst'),
      ],
    )(args);
    super();
    building(this, () => {
      const options = { bias, dtype, random };
      for (const name of attentions) this.addModule(name, new MultiheadAttention(size, heads, p, options));
      this.addModule('linear1', new Linear(size, inner, options));
      this.addModule('dropout', new Dropout({ p, random }));
      this.addModule('linear2', new Linear(inner, size, options));
      const blocks = [1, 2, 3].slice(0, attentions.length + 1);
      for (const block of blocks) this.addModule(`norm${block}`, new LayerNorm(size, { eps, bias, dtype }));
      for (const block of blocks) this.addModule(`dropout${block}`, new Dropout({ p, random }));
    });
    this.selfAttn = partOf(this, 'self_attn');
    this.linear1 = partOf(this, 'linear1');
    this.linear2 = partOf(this, 'linear2');
    this.norm1 = partOf(this, 'norm1');
    this.norm2 = partOf(this, 'norm2');
    this.#activate = activate;
    this.#normFirst = normFirst;
    label(this, type);
  }

  /** @internal It finds each part by name, so that `setModule` can replace any. */
  static run(layer: TransformerLayer, input: Tensor, attentions: readonly Block[]): Tensor {
    requireAlive('forward', layer, 'the module');
    const through = (name: string, x: Tensor) => partOf(layer, name).forward(x) as Tensor;
    const activated = (x: Tensor) => tensor.parse(layer.#activate(x), 'forward', "the activation's result");
    const feedForward = (x: Tensor) => through('linear2', through('dropout', activated(through('linear1', x))));
    const withResidual = (x: Tensor, block: Block, index: number) => {
      const [norm, dropout] = [`norm${index + 1}`, `dropout${index + 1}`];
      if (layer.#normFirst) return x.add(through(dropout, block(through(norm, x))));
      return through(norm, x.add(through(dropout, block(x))));
    };
    return scope(() =>
      [...attentions, feedForward].reduce((x, block, index) => scope(() => withResidual(x, block, index)), input),
    );
  }
}

const attend = (layer: Module, name: string, query: Tensor, memory: Tensor, masks: AttentionMasks) =>
  partOf<MultiheadAttention>(layer, name).forward(query, memory, memory, masks);

/** Self-attention, and then two linear layers. With `causal` it is a block of a decoder-only model. */
export class TransformerEncoderLayer extends TransformerLayer {
  constructor(dModel: number, nhead: number, ...rest: Optional<number, TransformerLayerOptions>) {
    super({ TransformerEncoderLayer }, ['self_attn'], [dModel, nhead, ...rest]);
  }

  /** Takes [batch, tokens, dModel] or [tokens, dModel], and returns that shape. */
  override forward(input: Tensor, ...rest: Optional<Tensor | null, AttentionMasks>): Tensor {
    const parse = signature('forward', [tensor('input')], [tensor('mask'), flag('causal', false)]);
    const [, mask, causal] = parse([input, ...rest]);
    return TransformerLayer.run(this, input, [(x) => attend(this, 'self_attn', x, x, { mask, causal })]);
  }
}

/** Self-attention, attention to an encoder's output, and then two linear layers. */
export class TransformerDecoderLayer extends TransformerLayer {
  /** `multihead_attn` in the state dict: the attention to the memory. */
  readonly multiheadAttn: MultiheadAttention = partOf(this, 'multihead_attn');
  /** The third block's norm. */
  readonly norm3: LayerNorm = partOf(this, 'norm3');

  constructor(dModel: number, nhead: number, ...rest: Optional<number, TransformerLayerOptions>) {
    super({ TransformerDecoderLayer }, ['self_attn', 'multihead_attn'], [dModel, nhead, ...rest]);
  }

  /** Takes two of [batch, tokens, dModel] or of [tokens, dModel], and returns the shape of `input`. */
  override forward(input: Tensor, memory: Tensor, ...rest: Optional<Tensor | null, DecoderMasks>): Tensor {
    const [, , mask, causal, memoryMask] = signature(
      'forward',
      [tensor('input'), tensor('memory')],
      [tensor('mask'), flag('causal', false), tensor('memoryMask')],
    )([input, memory, ...rest]);
    return TransformerLayer.run(this, input, [
      (x) => attend(this, 'self_attn', x, x, { mask, causal }),
      (x) => attend(this, 'multihead_attn', x, memory, { mask: memoryMask }),
    ]);
  }
}
