import { ArgumentError, Owner, Tensor } from '../index.js';
import type { Optional, Weight } from '../index.js';
import {
  flag,
  guarded,
  kind,
  leaf,
  parameter,
  refuse,
  requireAlive,
  requireNoArguments,
  show,
  signature,
  weight,
} from './arguments.js';
import { warnOfStrayFields } from './fields.js';
import { label, nameOf, print } from './printing.js';
import { checkState, overwrite, stateDict } from './state.js';
import type { KeyReport } from './state.js';

/** @internal */
export const submodule = kind((value, op, name) => {
  if (!(value instanceof Module)) return refuse(value, op, name, 'a Module');
  requireAlive(op, value, name);
  return value;
});

/** @internal */
export const partName = guarded<string>(
  'a name without a dot',
  (value) => typeof value === 'string' && /^[^.]+$/.test(value),
);
const buffer = kind<Weight>((value, op, name) => (value instanceof Tensor ? leaf : weight).parse(value, op, name));

const parseModule = signature('addModule', [partName('name'), submodule('module')], []);
const parseReplacement = signature('setModule', [partName('name'), submodule('module')], []);
const parseParameter = signature('addParameter', [partName('name'), parameter('parameter')], []);
const parseBuffer = signature('addBuffer', [partName('name'), buffer('buffer')], []);
const parseMode = signature('train', [], [flag('mode', true)]);
const parseLoad = signature('loadStateDict', [stateDict('tensors')], [flag('strict', true)]);

type Part = Module | Weight;

/** How many names each part has in all modules. One that is tied or shared has several. */
const uses = new WeakMap<object, number>();

function countUse(part: Part, change: number): number {
  const count = (uses.get(part) ?? 0) + change;
  uses.set(part, count);
  return count;
}

function held<T extends Part>(part: T): T {
  countUse(part.keep(), 1);
  return part;
}

/** @internal The submodule of that name. */
export const partOf = <T extends Module = Module>(module: Module, name: string): T =>
  Module.submodulesOf(module).get(name) as T;

/**
 * The base of every layer and network. A subclass defines `forward`, and registers its parts with `addModule`,
 * `addParameter` and `addBuffer`.
 *
 * A module is owned like a tensor, and owns its parts: they leave every scope, and are deleted with it. So the
 * tensors of `parameters()`, `stateDict()` and fields such as `weight` are borrowed, and need no `delete()`.
 */
export class Module extends Owner {
  readonly #parameters = new Map<string, Tensor>();
  readonly #buffers = new Map<string, Weight>();
  readonly #modules = new Map<string, Module>();
  #training = true;

  constructor() {
    super();
    label(this, { Module });
  }

  // The library's own ways in are static, since a subclass may have given any other name to a field.

  /** @internal */
  static submodulesOf(module: Module): ReadonlyMap<string, Module> {
    return module.#modules;
  }

  /** @internal What `namedModules` gives. */
  static modulesOf(module: Module): [string, Module][] {
    const seen = new Set<Module>();
    const distinct = module.#tree().filter(([, part]) => !seen.has(part) && seen.add(part));
    return distinct.map(([prefix, part]) => [prefix.slice(0, -1), part]);
  }

  /** @internal */
  static isShared(part: Part): boolean {
    return uses.get(part)! > 1;
  }

  /** @internal */
  static removePart(module: Module, name: string): void {
    const old = module.#partNamed(name);
    for (const parts of module.#parts()) parts.delete(name);
    if (old && Module.#disown(old)) old.delete();
  }

  /** @internal Puts a frozen parameter in the place of the part named `weight`, ahead of the others. */
  static replaceWeight(module: Module, weight: Tensor): Tensor {
    Module.removePart(module, 'weight');
    const parameters = [['weight', held(weight)] as const, ...module.#parameters];
    module.#parameters.clear();
    for (const [name, parameter] of parameters) module.#parameters.set(name, parameter);
    return weight;
  }

  /** Whether `part` has no use left. If so, it lets go of what others still use, so that it can be deleted. */
  static #disown(part: Part): boolean {
    if (countUse(part, -1) > 0) return false;
    for (const parts of part instanceof Module ? part.#parts() : []) {
      for (const [name, inner] of parts) if (!Module.#disown(inner)) parts.delete(name);
    }
    return true;
  }

  /** Whether it is in training mode, which it starts in. `Dropout` and `BatchNorm2d` depend on it. */
  get training(): boolean {
    return this.#training;
  }

  /** Computes the module's output. Each subclass defines it, with the arguments that it needs. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- a subclass may return anything
  forward(..._inputs: unknown[]): any {
    throw new ArgumentError('forward: this module does not define it');
  }

  /** Takes over `module` as a part, and returns it. Its names in the state dict start with `name` and a dot. */
  addModule<T extends Module>(name: string, module: T, ...surplus: []): T {
    parseModule([name, module, ...surplus]);
    this.#requireFree('addModule', name);
    this.#requireNoCycle('addModule', name, module);
    this.#modules.set(name, held(module));
    return module;
  }

  /**
   * Like `addModule`, but in the place of the module of that name, which it deletes; what other modules share with
   * that one stays. It changes no field, so write `net.fc = net.setModule('fc', module)`.
   */
  setModule<T extends Module>(name: string, module: T, ...surplus: []): T {
    parseReplacement([name, module, ...surplus]);
    const old = this.#modules.get(name);
    if (!old) this.#requireFree('setModule', name);
    this.#requireNoCycle('setModule', name, module);
    this.#modules.set(name, held(module));
    if (old && Module.#disown(old)) old.delete();
    return module;
  }

  /** Takes over a float tensor to be trained, sets its `requiresGrad`, and returns it. */
  addParameter(name: string, parameter: Tensor, ...surplus: []): Tensor {
    parseParameter([name, parameter, ...surplus]);
    this.#requireFree('addParameter', name);
    parameter.requiresGrad = true;
    this.#parameters.set(name, held(parameter));
    return parameter;
  }

  /** Takes over a tensor that belongs in the state dict but is not trained, and returns it. */
  addBuffer<T extends Weight>(name: string, buffer: T, ...surplus: []): T {
    parseBuffer([name, buffer, ...surplus]);
    this.#requireFree('addBuffer', name);
    this.#buffers.set(name, held(buffer));
    return buffer;
  }

  /** The parameters of this module and its parts, in PyTorch's order. A shared one is listed once. */
  parameters(...surplus: []): Tensor[] {
    this.#enter('parameters', surplus);
    return this.namedParameters().map(([, parameter]) => parameter);
  }

  /** Like `parameters`, with each one's name in the state dict. */
  namedParameters(...surplus: []): [name: string, parameter: Tensor][] {
    this.#enter('namedParameters', surplus);
    this.#checkFields();
    const seen = new Set<Tensor>();
    const named = this.#named((part) => [...part.#parameters]);
    return named.filter(([, parameter]) => !seen.has(parameter) && seen.add(parameter));
  }

  /** The modules that it has added, in order. */
  children(...surplus: []): Module[] {
    this.#enter('children', surplus);
    return [...this.#modules.values()];
  }

  /** This module, named `''`, and all below it, by their names in the state dict. A shared one is listed once. */
  namedModules(...surplus: []): [name: string, module: Module][] {
    this.#enter('namedModules', surplus);
    return Module.modulesOf(this);
  }

  /**
   * Every parameter and buffer under PyTorch's name for it. These are the live tensors: `save` or clone them to keep
   * today's values. Write `stateDict<Weight>()` for a network that has sparse or quantized weights.
   */
  stateDict<T extends Weight = Tensor>(...surplus: []): Record<string, T> {
    this.#enter('stateDict', surplus);
    this.#checkFields();
    return Object.fromEntries(this.#state()) as Record<string, T>;
  }

  /**
   * Copies `tensors` into the parameters and buffers of those names, in place and in their dtypes. The caller still
   * owns `tensors`. If a shape differs, or a name while `strict` (the default), it throws and changes nothing.
   */
  loadStateDict(
    tensors: Readonly<Record<string, Weight>>,
    ...rest: Optional<boolean, { strict?: boolean }>
  ): KeyReport {
    const op = 'loadStateDict';
    const [given, strict] = parseLoad([tensors, ...rest]);
    this.#enter(op);
    const state = this.#state();
    const report = checkState(op, new Map(state.map(([key, { shape }]) => [key, shape])), given, strict);
    const changed = state.filter(([key, target]) => given.has(key) && given.get(key) !== target);
    for (const [key, target] of changed) {
      if (target instanceof Tensor) continue;
      throw new ArgumentError(`${op}: '${key}' is sparse or quantized, and so immutable; use Linear.from`);
    }
    overwrite(
      op,
      changed.map(([key, target]) => [target as Tensor, given.get(key)!]),
    );
    return report;
  }

  /** Puts it and its parts in training mode, or with `false` in evaluation mode. */
  train(...args: Optional<boolean, { mode?: boolean }>): this {
    const [mode] = parseMode(args);
    this.#enter('train');
    this.#training = mode;
    for (const part of this.#modules.values()) part.train(mode);
    return this;
  }

  /** Puts it and its parts in evaluation mode. Ops are still recorded, unless they run in `noGrad`. */
  eval(...surplus: []): this {
    this.#enter('eval', surplus);
    return this.train(false);
  }

  /** Drops the gradient of every parameter. */
  zeroGrad(...surplus: []): void {
    this.#enter('zeroGrad', surplus);
    for (const parameter of this.parameters()) parameter.zeroGrad();
  }

  /** The module and its parts, as PyTorch prints them. */
  override toString(): string {
    return this.#text();
  }

  /** @internal What Node's console shows. */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.#text();
  }

  override get [Symbol.toStringTag](): string {
    return 'Module';
  }

  protected release(): void {
    for (const parts of this.#parts()) {
      for (const part of parts.values()) part.delete();
      parts.clear();
    }
  }

  #enter(op: string, surplus: readonly unknown[] = []): void {
    requireNoArguments(op, surplus);
    requireAlive(op, this, 'the module');
  }

  #requireFree(op: string, name: string): void {
    this.#enter(op);
    if (this.#partNamed(name)) throw new ArgumentError(`${op}: the name ${show(name)} is taken`);
  }

  #requireNoCycle(op: string, name: string, module: Module): void {
    if (module.#contains(this)) throw new ArgumentError(`${op}: ${show(name)} would make the module a part of itself`);
  }

  #contains(module: Module): boolean {
    return this.#tree().some(([, part]) => part === module);
  }

  #parts(): Map<string, Part>[] {
    return [this.#parameters, this.#buffers, this.#modules];
  }

  #partNamed(name: string): Part | undefined {
    return this.#parameters.get(name) ?? this.#buffers.get(name) ?? this.#modules.get(name);
  }

  #text(): string {
    if (this.isDeleted()) return `${nameOf(this)}(deleted)`;
    return print(
      this,
      Array.from(this.#modules, ([name, part]) => [name, part.#text()]),
    );
  }

  #checkFields(): void {
    for (const [, module] of this.#tree()) {
      warnOfStrayFields(module, {
        partNamed: (name) => module.#partNamed(name),
        isModule: (value) => value instanceof Module,
        isAccountedFor: (value) => uses.get(value)! > 0 || (value instanceof Module && value.#contains(module)),
      });
    }
  }

  /** This module and all below it, depth first, each with the start of its names. */
  #tree(): [prefix: string, module: Module][] {
    const found: [string, Module][] = [];
    const pending: [string, Module][] = [['', this]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [prefix, module] = next;
      found.push(next);
      for (const [name, part] of [...module.#modules].reverse()) pending.push([`${prefix}${name}.`, part]);
    }
    return found;
  }

  #named<T>(entriesOf: (part: Module) => [string, T][]): [string, T][] {
    return this.#tree().flatMap(([prefix, part]) => {
      requireAlive('Module', part, `the part '${prefix.slice(0, -1)}'`);
      return entriesOf(part).map(([name, value]): [string, T] => [prefix + name, value]);
    });
  }

  #state(): [string, Weight][] {
    return this.#named<Weight>((part) => [...part.#parameters, ...part.#buffers]);
  }
}
