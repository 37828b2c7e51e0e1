// A loaded model, as transformers would save it.
import { ArgumentError, Tensor } from '../../index.js';
import { textOf } from '../../support/bytes.js';
import { parseJson } from '../config.js';
import type { Repository } from '../hub/repository.js';
import { labelSettings } from '../labels.js';
import type { WeightLayout } from '../weights/layout.js';
import { Ledger, parentOf, partsOf } from '../weights/ledger.js';
import { type Files, jsonFile, markFloats, safetensorsFile } from './files.js';
import { namesOf, NAMINGS } from './names.js';

export class Checkpoint extends Ledger {
  /** The small files that the load asked for. One that was not there has no bytes. */
  private readonly files: Repository['smallFiles'];
  /** The hub's id or the path that it was loaded from. */
  readonly source: string | undefined;

  constructor(
    repository: Repository,
    readonly layout: WeightLayout,
  ) {
    super();
    this.files = repository.smallFiles;
    this.source = repository.name;
  }

  /** A copy of config.json, which a model from GGUF lacks. */
  config(prepare: (json: string) => string = String): Record<string, unknown> {
    const bytes = this.files.get('config.json');
    return bytes ? (parseJson('', prepare(textOf(bytes))) as Record<string, unknown>) : {};
  }

  /** Its names in transformers. Throws if it has none, since then it cannot do `what`. */
  naming(op: string, what = 'saving') {
    const naming = NAMINGS[this.config().model_type as string];
    if (!naming) {
      const kind = this.files.get('config.json')
        ? 'a ResNet, whose batch norms are folded in'
        : 'a GGUF file; use the safetensors';
      throw new ArgumentError(`${op}: ${what} is not supported for ${kind}`);
    }
    return namesOf(naming, this.head);
  }

  /** The present values of a tensor, in float32 and in the file's layout, with any adapter `merged` in. */
  valuesOf(name: string, merged = true): Tensor {
    const { value, rows } = this.tensors.get(name)!;
    const layer = name.endsWith('.weight') && this.layers.get(parentOf(name));
    const { weight = value, lowRank } = layer ? partsOf(layer) : {};
    const whole = weight instanceof Tensor ? weight : weight.toDense();
    const own = (rows ? whole.narrow(0, ...rows) : whole).to('float32');
    const sum = merged && lowRank ? lowRank.up.matmul(lowRank.down).mul(lowRank.scale).add(own) : own;
    return sum.ndim === 2 && this.layout.isTransposed?.(name) ? sum.transpose(0, 1) : sum;
  }

  /** Every file of save_pretrained. It copies all values at once, so that a later step cannot tear them. */
  encode(op: string): Files {
    const naming = this.naming(op);
    const config = this.config(markFloats);
    const stored = [...this.tensors].filter(([name, { value, isTied }]) => {
      if (!isTied) return true;
      const { weight, lowRank } = partsOf(this.layers.get(parentOf(name))!);
      return lowRank || weight !== value;
    });
    // T5 reads from this setting whether to scale its output, and unties a head that differs by itself.
    const hasOwnHead = stored.some(([name]) => /^(lm_head|proj_out)\.weight$/.test(name));
    if (hasOwnHead && config.model_type !== 't5') config.tie_word_embeddings = false;
    const { labels, problemType } = this.head ?? {};
    if (labels) Object.assign(config, labelSettings(labels), { problem_type: problemType });
    const tensors = stored.map(([name]) => [naming.inFile(name), () => this.valuesOf(name)] as const);
    return new Map([
      ['model.safetensors', safetensorsFile(tensors)],
      ...[...this.files].map(([name, bytes]) => [name, bytes && [bytes]] as const),
      ['model.safetensors.index.json', undefined],
      [
        'config.json',
        jsonFile({ ...config, architectures: [naming.className], dtype: 'float32', torch_dtype: 'float32' }),
      ],
    ]);
  }
}
