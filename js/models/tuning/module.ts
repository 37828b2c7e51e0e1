// Puts a model's tensors into an nn.Module, under transformers' names.
import { scope, Tensor } from '../../index.js';
import { isCount } from '../../support/values.js';
import { type Ledger, parentOf } from '../weights/ledger.js';
import type { Training } from '../weights/weights.js';
import type { Adapter } from './adapter.js';
import { namingOf } from './checkpoint.js';
import type * as Nn from '../../nn/index.js';

/** The model and the name of each of its `Linear`s. */
export const owners = new WeakMap<object, [ledger: Ledger, name: string]>();

const REGULARIZERS = ['encoder_layerdrop', 'decoder_layerdrop', 'apply_spec_augment'];

function markPadding(ledger: Ledger, tables: RegExp, fallback?: number): void {
  const { pad_token_id: row = fallback } = ledger.config();
  for (const [name, { value }] of ledger.tensors) {
    if (tables.test(name) && isCount(row) && row < value.shape[0]) ledger.paddingRows.set(value, row);
  }
}

/** The caller owns the module, which takes over the tensors. */
export function buildModule(op: string, nn: typeof Nn, ledger: Ledger, adapter?: Adapter): Training {
  const { tensors, layers } = ledger;
  const naming = namingOf(ledger, op);
  if (naming.padded) markPadding(ledger, ...naming.padded);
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
        owners.set(linear, [ledger, parentOf(name)]);
        nn.internals.formerNames.set(linear, parentOf(name));
        layer.current = () => ({ weight: linear.weight, bias: linear.bias, lowRank: nn.internals.lowRankOf(linear) });
        if (layer.lowRank) resumed.push({ name: parentOf(path), layer: linear, ...layer.lowRank });
      }
    }
    module.eval();
    const trained = [...tensors].filter(([name]) => adapter?.trains(name)).map(([, { value }]) => value);
    const lora = adapter && nn.internals.resumeLora(module, resumed, adapter.dropout, trained);
    return { module, lora, unsupported: REGULARIZERS.find((key) => ledger.config()[key]) };
  });
}
