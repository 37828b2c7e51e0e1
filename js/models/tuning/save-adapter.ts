// Writes a LoRA adapter as PEFT saves it.
import { ArgumentError, type Tensor } from '../../index.js';
import type { LoraAdapter } from '../../nn/index.js';
import { refuse, refuseSurplus } from '../../support/kinds.js';
import { keysOf } from '../../support/values.js';
import { type Ledger, parentOf } from '../weights/ledger.js';
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS } from './adapter.js';
import { TASK_TYPES } from './adapter-head.js';
import { namingOf, valuesOf } from './checkpoint.js';
import { type EncodedFiles, encodedFiles, type Files, jsonFile, safetensorsFile } from './files.js';
import { writeFolder } from './folder.web.js';
import { owners } from './module.js';
import { TASK_HEAD } from './names.js';

const isWithin = (name: string, modules: string[]) => modules.some((module) => name.startsWith(`${module}.`));

/** What a model has beside its factors that its own files lack: modules to save whole, and single tensors. */
function changesOf({ tensors }: Ledger, adapted: string[]) {
  const changed = [...tensors]
    .filter(([name, { value, isNew }]) => isNew || (value as Tensor).requiresGrad || TASK_HEAD.test(name))
    .map(([name]) => name);
  const modules = changed
    .filter((name) => TASK_HEAD.test(name) || !(name.endsWith('.bias') || adapted.includes(parentOf(name))))
    .map((name) => TASK_HEAD.exec(name)?.[0] ?? parentOf(name));
  const whole = [...new Set(modules)].filter((module) => !isWithin(module, modules));
  return { whole, names: [...tensors.keys()].filter((name) => changed.includes(name) || isWithin(name, whole)) };
}

/** @internal `model` is the one whose method was called. */
export function adapterFiles(op: string, lora: LoraAdapter | undefined, model?: Ledger): Files {
  if (!lora?.describe) return refuse(lora, op, 'lora', "what lora() of 'fourlane/nn' returns");
  const { layers: described, dropout, moduleNames } = lora.describe(op);
  const [ledger] = owners.get(described[0].layer) ?? [];
  if ((model ?? ledger) !== ledger || described.some(({ layer }) => owners.get(layer)?.[0] !== ledger)) {
    throw new ArgumentError(`${op}: lora must adapt the layers of ${model ? 'this' : 'one'} model alone`);
  }
  const naming = ledger && namingOf(ledger, op);
  const fullName = naming?.inClass ?? String;
  const all = described.map((entry) => ({ ...entry, name: owners.get(entry.layer)?.[1] ?? entry.name }));
  const adapted = all.map(({ name }) => name);
  const { whole = [], names = [] } = ledger ? changesOf(ledger, adapted) : {};
  // PEFT adapts nothing in a module that it saves whole, so there the factors are merged in.
  const layers = all.filter(({ name }) => !isWithin(`${name}.`, whole));
  if (layers.length === 0) throw new ArgumentError(`${op}: lora adapts only the head; use the model's save()`);

  const key = (name: string) => `base_model.model.${fullName(name)}`;
  const tensors = [
    ...layers.flatMap(({ name, down, up }) => [
      [`${key(name)}.lora_A.weight`, () => down] as const,
      [`${key(name)}.lora_B.weight`, () => up] as const,
    ]),
    ...names.map((name) => {
      const isBase = !isWithin(name, whole) && adapted.includes(parentOf(name));
      const stored = isBase ? key(name).replace(/\w+$/, 'base_layer.$&') : key(name);
      return [stored, () => valuesOf(ledger!, name, !isBase)] as const;
    }),
  ];

  const paths = layers.map(({ name }) => fullName(name));
  const endings = [...new Set(paths.map((path) => path.split('.').at(-1)))];
  const others = ledger ? [...ledger.tensors.keys()].map((name) => fullName(parentOf(name))) : moduleNames;
  const needsPaths = others.some((path) => endings.includes(path.split('.').at(-1)) && !paths.includes(path));
  const ranks = layers.map(({ down }) => down.shape[0]);
  const alphas = layers.map(({ scale }, at) => Number((scale * ranks[at]).toPrecision(15)));
  const exceptions = (values: number[]) =>
    Object.fromEntries(values.flatMap((value, at) => (value === values[0] ? [] : [[paths[at], value]])));
  const biases = names.filter((name) => name.endsWith('.bias') && !isWithin(name, whole));
  const head = ledger?.head;
  const config = {
    peft_type: 'LORA',
    task_type: naming?.className.startsWith('T5')
      ? 'SEQ_2_SEQ_LM'
      : (keysOf(TASK_TYPES).find((type) => TASK_TYPES[type][1] === head?.kind) ?? null),
    auto_mapping: naming && { base_model_class: naming.className, parent_library: 'transformers' },
    base_model_name_or_path: ledger?.source,
    inference_mode: true,
    r: ranks[0],
    lora_alpha: alphas[0],
    lora_dropout: dropout,
    rank_pattern: exceptions(ranks),
    alpha_pattern: exceptions(alphas),
    target_modules: needsPaths ? paths : endings,
    modules_to_save: whole.length > 0 ? whole.map(fullName) : null,
    fan_in_fan_out: layers.some(({ name }) => ledger?.layout.isTransposed?.(`${name}.weight`)),
    bias: biases.length === 0 ? 'none' : biases.every((name) => adapted.includes(parentOf(name))) ? 'lora_only' : 'all',
  };
  return new Map([
    [ADAPTER_WEIGHTS, safetensorsFile(tensors, { labels: JSON.stringify(head?.labels) })],
    [ADAPTER_CONFIG, jsonFile(config)],
  ]);
}

/**
 * Writes what `lora()` returned into a folder, in Node, as PEFT saves an adapter. A model's classification head goes
 * with it, and so does any other parameter that was left to train.
 */
export async function saveAdapter(folder: string | URL, lora: LoraAdapter, ...surplus: never[]): Promise<void> {
  refuseSurplus('saveAdapter', surplus, 'it takes two');
  await writeFolder('saveAdapter', folder, () => adapterFiles('saveAdapter', lora));
}

/** The files that `saveAdapter` would write, in a browser too. */
export async function encodeAdapter(lora: LoraAdapter, ...surplus: never[]): Promise<EncodedFiles> {
  refuseSurplus('encodeAdapter', surplus);
  return encodedFiles(adapterFiles('encodeAdapter', lora));
}
