import { ArgumentError, F, noGrad, scope, Tensor } from '../index.js';
import type { Optional, Random, Weight } from '../index.js';
import {
  computeType,
  flag,
  fraction,
  guarded,
  kind,
  listOf,
  positive,
  positiveInteger,
  randomOption,
  requireAlive,
  requireNoArguments,
  show,
  signature,
} from './arguments.js';
import { uniformByFanIn } from './layer.js';
import type { InitOptions } from './layer.js';
import { adaptations, Linear } from './layers/linear.js';
import { Module, submodule } from './module.js';
import { checkState, overwrite, stateDict } from './state.js';
import type { KeyReport } from './state.js';

/** The options of `lora`. */
export interface LoraOptions extends Pick<InitOptions, 'random'> {
  /** The inner size of the two factors. Default: 8. */
  rank?: number;
  /** Their product is scaled by alpha / rank. Default: 8. */
  alpha?: number;
  /** The chance that an element of their input is dropped in training mode. Default: 0. */
  dropout?: number;
  /** The modules whose names end in one of these, such as a fresh `'classifier'`, are not frozen but train whole. */
  alsoTrain?: string | readonly string[];
}

/** What `lora` has added to a module. The tensors belong to the module, so this needs no `delete`. */
export interface LoraAdapter {
  /** The factors, and the parameters of `alsoTrain`, borrowed. */
  parameters(): Tensor[];
  /** These alone, borrowed, under their names in the module, such as `q_proj.lora_A.weight`. */
  stateDict(): Record<string, Tensor>;
  /** As a module's, for these alone. */
  loadStateDict(tensors: Readonly<Record<string, Tensor>>, ...rest: Optional<boolean, { strict?: boolean }>): KeyReport;
  /** Adds each product to its weight, and deletes the factors. A sparse or quantized weight becomes float32. */
  merge(): void;
  /** @internal What a file of it must hold. */
  describe(op: string): { layers: readonly Adapted[]; dropout: number; moduleNames: string[] };
}

/** @internal A layer, by its name in the module, and its factors. */
export interface Adapted {
  name: string;
  layer: Linear<Weight>;
  down: Tensor;
  up: Tensor;
  scale: number;
}

const FACTORS = ['lora_A', 'lora_B'];

/** @internal What a model's files call a layer. Where transformers has renamed it, a target may be either name. */
export const formerNames = /* @__PURE__ */ new WeakMap<object, string>();

function layersToAdapt(module: Module, targets: readonly string[]): [string, Linear<Weight>][] {
  const linears = Module.modulesOf(module).filter((entry): entry is [string, Linear] => entry[1] instanceof Linear);
  if (targets.length === 0) throw new ArgumentError('lora: targets is empty');
  const matches = targets.flatMap((target) => {
    const present = linears.filter(([name]) => name.endsWith(target));
    const ending =
      present.length > 0 ? present : linears.filter(([, layer]) => formerNames.get(layer)?.endsWith(target));
    if (ending.length === 0) {
      const endings = [...new Set(linears.map(([name]) => name.split('.').at(-1)))];
      throw new ArgumentError(`lora: no Linear's name ends in ${show(target)}; they end in ${show(endings)}`);
    }
    // Whole parts of a name go first, so that '1' does not mean '11' too.
    const whole = ending.filter(([name]) => `.${name}`.endsWith(`.${target}`));
    return whole.length > 0 ? whole : ending;
  });
  const chosen = linears.filter((entry) => matches.includes(entry));
  const taken = chosen.find(([, layer]) => adaptations.has(layer));
  if (taken) throw new ArgumentError(`lora: '${taken[0]}' is adapted already; merge() first`);
  return chosen;
}

function parametersToTrain(module: Module, endings: readonly string[]): Tensor[] {
  return endings.flatMap((ending) => {
    const chosen = Module.modulesOf(module).filter(([name]) => name.endsWith(ending));
    if (chosen.length === 0) throw new ArgumentError(`lora: no module's name ends in ${show(ending)} of alsoTrain`);
    return chosen.flatMap(([, part]) => part.parameters());
  });
}

function merge(adapted: readonly Adapted[]): void {
  scope(() => {
    const sums = adapted.map(({ layer: { weight }, down, up, scale }) =>
      scope(() =>
        noGrad(() => {
          const dense = weight instanceof Tensor ? weight : weight.toDense();
          return up.matmul(down).mul(scale).add(dense).to(dense.dtype);
        }),
      ),
    );
    // A tied weight must stay as it is for its other users, so that layer gets a new one, as an immutable one does.
    const isWritten = adapted.map(({ layer: { weight } }) => weight instanceof Tensor && !Module.isShared(weight));
    overwrite(
      'merge',
      adapted.flatMap(({ layer }, index) => (isWritten[index] ? [[layer.weight as Tensor, sums[index]] as const] : [])),
    );
    adapted.forEach(({ layer }, index) => {
      if (!isWritten[index]) Object.assign(layer, { weight: Module.replaceWeight(layer, sums[index]) });
      adaptations.delete(layer);
      for (const name of FACTORS) Module.removePart(layer, name);
    });
  });
}

function adapterOf(
  module: Module,
  adapted: readonly Adapted[],
  dropout: number,
  whole: [string, Tensor][],
): LoraAdapter {
  const factors = (op: string, surplus: readonly unknown[] = []) => {
    requireNoArguments(op, surplus);
    requireAlive(op, module, 'the module');
    const own = adapted.flatMap(({ name, down, up }) =>
      [down, up].map((factor, index) => {
        requireAlive(op, factor, `the adapter of '${name}' was merged, or its layer`);
        return [`${name}.${FACTORS[index]}.weight`, factor] as const;
      }),
    );
    return [...own, ...whole];
  };
  return {
    parameters: (...surplus) => factors('parameters', surplus).map(([, weight]) => weight),
    stateDict: (...surplus) => Object.fromEntries(factors('stateDict', surplus)),
    loadStateDict(...args) {
      const op = 'loadStateDict';
      const [given, strict] = signature(op, [stateDict('tensors')], [flag('strict', true)])(args);
      const own = factors(op);
      const report = checkState(op, new Map(own.map(([key, { shape }]) => [key, shape])), given, strict);
      overwrite(
        op,
        own.filter(([key]) => given.has(key)).map(([key, weight]) => [weight, given.get(key)!]),
      );
      return report;
    },
    merge(...surplus) {
      factors('merge', surplus);
      merge(adapted);
    },
    describe(op) {
      factors(op);
      return { layers: adapted, dropout, moduleNames: Module.modulesOf(module).map(([name]) => name) };
    },
  };
}

/** @internal Freezes all of `module` but `trained`, and gives these layers factors that exist already. */
export function resumeLora(
  module: Module,
  adapted: readonly Adapted[],
  p: number,
  trained: readonly Weight[],
  random?: Random,
): LoraAdapter {
  const named = module.namedParameters();
  for (const [, parameter] of named) parameter.requiresGrad = trained.includes(parameter);
  for (const { layer, down, up, scale } of adapted) {
    [down, up].forEach((factor, index) => layer.addModule(FACTORS[index], Linear.from(factor).train(layer.training)));
    const drop = (input: Tensor) => (layer.training && p > 0 ? F.dropout(input, { p, random }) : input);
    adaptations.set(layer, { down, up, scale, drop });
  }
  const whole = named.filter(([, parameter]) => parameter.requiresGrad);
  return adapterOf(module, adapted, p, whole);
}

/**
 * Low-rank adaptation. It freezes `module`, and gives each `Linear` whose name ends in one of `targets` two small
 * factors to train, whose product is added to the layer's. That starts at zero. If it throws, nothing has changed.
 */
export function lora(
  module: Module,
  targets: string | readonly string[],
  ...rest: Optional<number, LoraOptions>
): LoraAdapter {
  const name = guarded<string>('a name', (value) => typeof value === 'string' && value !== '');
  const names = kind((value, op, label) =>
    listOf(name, 'an array of names').parse(typeof value === 'string' ? [value] : value, op, label),
  );
  const [, endings, rank, alpha, p, random, alsoTrain = []] = signature(
    'lora',
    [submodule('module'), names('targets')],
    [positiveInteger('rank', 8), positive('alpha', 8), fraction('dropout', 0), randomOption, names('alsoTrain')],
  )([module, targets, ...rest]);
  return scope(() => {
    const trained = parametersToTrain(module, alsoTrain);
    const adapted = layersToAdapt(module, endings).map(([name, layer]): Adapted => {
      const [outputs, inputs] = layer.weight.shape;
      const dtype = layer.weight instanceof Tensor ? computeType(layer.weight) : 'float32';
      const down = uniformByFanIn([rank, inputs], inputs, { dtype, random });
      return { name, layer, down, up: Tensor.zeros([outputs, rank], dtype), scale: alpha / rank };
    });
    return resumeLora(module, adapted, p, trained, random);
  });
}
