// A loaded model, as transformers would save it.
import { ArgumentError, Tensor } from '../../index.js';
import { labelSettings } from '../labels.js';
import { type Ledger, parentOf, partsOf } from '../weights/ledger.js';
import { type Files, jsonFile, markFloats, safetensorsFile } from './files.js';
import { namesOf, NAMINGS } from './names.js';

/** Its names in transformers. Throws if it has none, since then it cannot do `what`. */
export function namingOf(ledger: Ledger, op: string, what = 'saving') {
  const naming = NAMINGS[ledger.config().model_type as string];
  if (!naming) {
    const kind = ledger.files.get('config.json')
      ? 'a ResNet, whose batch norms are folded in'
      : 'a GGUF file; use the safetensors';
    throw new ArgumentError(`${op}: ${what} is not supported for ${kind}`);
  }
  return namesOf(naming, ledger.head);
}

/** The present values of a tensor, in float32 and in the file's layout, with any adapter `merged` in. */
export function valuesOf(ledger: Ledger, name: string, merged = true): Tensor {
  const { value, rows } = ledger.tensors.get(name)!;
  const layer = name.endsWith('.weight') && ledger.layers.get(parentOf(name));
  const { weight = value, lowRank } = layer ? partsOf(layer) : {};
  const whole = weight instanceof Tensor ? weight : weight.toDense();
  const own = (rows ? whole.narrow(0, ...rows) : whole).to('float32');
  const sum = merged && lowRank ? lowRank.up.matmul(lowRank.down).mul(lowRank.scale).add(own) : own;
  return sum.ndim === 2 && ledger.layout.isTransposed?.(name) ? sum.transpose(0, 1) : sum;
}

/** Every file of save_pretrained. It copies all values at once, so that a later step cannot tear them. */
export function checkpointFiles(op: string, ledger: Ledger): Files {
  const naming = namingOf(ledger, op);
  const config = ledger.config(markFloats);
  const stored = [...ledger.tensors].filter(([name, { value, isTied }]) => {
    if (!isTied) return true;
    const { weight, lowRank } = partsOf(ledger.layers.get(parentOf(name))!);
    return lowRank || weight !== value;
  });
  // T5 reads from this setting whether to scale its output, and unties a head that differs by itself.
  const hasOwnHead = stored.some(([name]) => /^(lm_head|proj_out)\.weight$/.test(name));
  if (hasOwnHead && config.model_type !== 't5') config.tie_word_embeddings = false;
  const { labels, problemType } = ledger.head ?? {};
  if (labels) Object.assign(config, labelSettings(labels), { problem_type: problemType });
  const tensors = stored.map(([name]) => [naming.inFile(name), () => valuesOf(ledger, name)] as const);
  return new Map([
    ['model.safetensors', safetensorsFile(tensors)],
    ...[...ledger.files].map(([name, bytes]) => [name, bytes && [bytes]] as const),
    ['model.safetensors.index.json', undefined],
    [
      'config.json',
      jsonFile({ ...config, architectures: [naming.className], dtype: 'float32', torch_dtype: 'float32' }),
    ],
  ]);
}
