// Puts a model's tensors into an nn.Module, under transformers' names.
import { scope, Tensor } from '../../index.js';
import type * as Nn from '../../nn/index.js';
import { isCount } from '../../support/values.js';
import { parentOf } from '../weights/ledger.js';
import type { Adapter } from './adapter.js';
import type { Checkpoint } from './checkpoint.js';

export interface Training {
  module: Nn.Module;
  /** The adapter that the model was loaded with. */
  lora?: Nn.LoraAdapter;
  /** A setting of the config that would apply in training mode, and is not implemented. */
  unsupported?: string;
}

/** The model and the name of each of its `Linear`s. */
export const owners = new WeakMap<object, [checkpoint: Checkpoint, name: string]>();

const REGULARIZERS = ['encoder_layerdrop', 'decoder_layerdrop', 'apply_spec_augment'];

function markPadding(checkpoint: Checkpoint, tables: RegExp, fallback?: number): void {
  const { pad_token_id: row = fallback } = checkpoint.config();
  for (const [name, { value }] of checkpoint.tensors) {
    if (tables.test(name) && isCount(row) && row < value.shape[0]) checkpoint.paddingRows.set(value, row);
  }
}

/** The caller owns the module, which takes over the tensors. */
export function buildModule(op: string, nn: typeof Nn, checkpoint: Checkpoint, adapter?: Adapter): Training {
  const { tensors, layers } = checkpoint;
  const naming = checkpoint.naming(op);
  if (naming.padded) markPadding(checkpoint, ...naming.padded);
  return scope(() => {
    const module = new nn.Module();
    const modules = new Map([['', module]]);
    const lastPart = (path: string) => path.split('.').at(-1)!;
    const add = (path: string, part: Nn.Module): Nn.Module => {
      modules.set(path, part);
      return moduleAt(parentOf(path)).addModule(lastPart(path), part);
    };
    const moduleAt = (path: string): Nn.Module => modules.get(path) ?? add(path, new nn.Module());

    const resumed: Nn.Adapted[] = [];
    for (const [name, { value }] of tensors) {
      const path = naming.inClass(name);
      const layer = layers.get(parentOf(name));
      if (!layer) {
        const holder = moduleAt(parentOf(path));
        if (value instanceof Tensor) holder.addParameter(lastPart(path), value);
        else holder.addBuffer(lastPart(path), value);
      } else if (!layer.current) {
        const linear = nn.Linear.from(layer.weight, layer.bias);
        add(parentOf(path), linear);
        owners.set(linear, [checkpoint, parentOf(name)]);
        nn.internals.formerNames.set(linear, parentOf(name));
        layer.current = () => ({ weight: linear.weight, bias: linear.bias, lowRank: nn.internals.lowRankOf(linear) });
        if (layer.lowRank) resumed.push({ name: parentOf(path), layer: linear, ...layer.lowRank });
      }
    }
    module.eval();
    const trained = [...tensors].filter(([name]) => adapter?.trains(name)).map(([, { value }]) => value);
    const lora = adapter && nn.internals.resumeLora(module, resumed, adapter.dropout, trained);
    return { module, lora, unsupported: REGULARIZERS.find((key) => checkpoint.config()[key]) };
  });
}
