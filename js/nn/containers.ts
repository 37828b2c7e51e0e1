import { ArgumentError, scope } from '../index.js';
import type { Tensor } from '../index.js';
import { isPlainObject } from '../support/values.js';
import { integer, listOf, refuse, requireAlive, requireNoArguments, show, signature, tensor } from './arguments.js';
import { anotherHandle, parseInput } from './layer.js';
import { Module, partName, partOf, submodule } from './module.js';
import { label } from './printing.js';

const modules = listOf(submodule, 'an array of modules');
const parseIndex = signature('at', [integer('index')], []);
const parseAppended = signature('append', [submodule('module')], []);

/** Owns modules in order, under the names `0`, `1` and so on. It has no `forward`: iterate over it in your own. */
export class ModuleList<T extends Module = Module> extends Module {
  #length = 0;

  /** Takes over the modules, given in an array or one by one. */
  constructor(...items: readonly T[] | [items: readonly T[]]) {
    const op = new.target.prototype.forward === Module.prototype.forward ? 'ModuleList' : 'Sequential';
    const given = modules.parse(items.length === 1 && Array.isArray(items[0]) ? items[0] : items, op, 'modules');
    super();
    label(this, op === 'ModuleList' ? { ModuleList } : { Sequential });
    for (const item of given) this.append(item as T);
  }

  /** The number of modules. */
  get length(): number {
    requireAlive('length', this, 'the module');
    return this.#length;
  }

  /** Takes over one more module, at the end. */
  append(module: T, ...surplus: []): this {
    parseAppended([module, ...surplus]);
    this.addModule(String(this.length), module);
    this.#length++;
    return this;
  }

  /** Replaces the module whose index is `name`, such as `'0'`, and deletes the old one. */
  override setModule<Item extends Module>(name: string, module: Item, ...surplus: []): Item {
    requireAlive('setModule', this, 'the module');
    if (typeof name === 'string' && !partOf(this, name)) {
      throw new ArgumentError(`setModule: the list has no module ${show(name)}; append() adds one`);
    }
    return super.setModule(name, module, ...surplus);
  }

  /** The module at `index`, borrowed. A negative index counts from the end. */
  at<Item extends T = T>(index: number, ...surplus: []): Item {
    parseIndex([index, ...surplus]);
    requireAlive('at', this, 'the module');
    const item = index < this.#length && partOf(this, String(index < 0 ? index + this.#length : index));
    if (!item) throw new ArgumentError(`at: index ${index} is out of range for ${this.length} modules`);
    return item as Item;
  }

  /** The modules in order, borrowed. */
  [Symbol.iterator](): IterableIterator<T> {
    requireAlive('iterate', this, 'the module');
    return this.#items();
  }

  *#items(): IterableIterator<T> {
    for (let index = 0; index < this.#length; index++) yield partOf<T>(this, String(index));
  }
}

/** Passes a tensor through its modules in turn. Each must take one tensor and return one. */
export class Sequential extends ModuleList {
  /** The last module's output. The caller owns it; the results in between are freed on the way. */
  override forward(input: Tensor, ...surplus: []): Tensor {
    parseInput([input, ...surplus]);
    requireAlive('forward', this, 'the module');
    return scope(() => {
      let current = anotherHandle(input);
      let index = 0;
      for (const stage of this) {
        const previous = current;
        const name = `the output of module ${index++}`;
        // A module may return a tensor that it has only borrowed, which must not be deleted here.
        current = scope(() => anotherHandle(tensor.parse(stage.forward(previous), 'forward', name)));
        previous.delete();
      }
      return current;
    });
  }
}

/** Owns modules by name, in the order that they were added. It has no `forward`. */
export class ModuleDict<T extends Module = Module> extends Module {
  /** Takes over the modules. */
  constructor(modules: Readonly<Record<string, T>> | Iterable<readonly [string, T]> = [], ...surplus: []) {
    const op = 'ModuleDict';
    requireNoArguments(op, surplus);
    const isIterable = typeof modules === 'object' && modules !== null && Symbol.iterator in modules;
    if (!isIterable && !isPlainObject(modules)) refuse(modules, op, 'modules', 'an object or a Map of modules');
    const entries = isIterable ? Array.from(modules) : Object.entries(modules);
    for (const entry of entries) {
      if (!Array.isArray(entry)) refuse(entry, op, 'an entry', '[name, module]');
      submodule.parse(entry[1], op, show(partName.parse(entry[0], op, 'a key')));
    }
    super();
    label(this, { ModuleDict });
    for (const [name, module] of entries) this.set(name, module);
  }

  /** The number of modules. */
  get size(): number {
    return this.#map('size').size;
  }

  /** The module of that name, borrowed. */
  get<Item extends T = T>(name: string, ...surplus: []): Item {
    const item = this.#map('get', surplus).get(name);
    if (!item) throw new ArgumentError(`get: there is no module ${show(name)}, only ${show(this.keys())}`);
    return item as Item;
  }

  /** Whether it has a module of that name. */
  has(name: string, ...surplus: []): boolean {
    return this.#map('has', surplus).has(name);
  }

  /** Takes over `module`, and deletes the one that had its name. */
  set(name: string, module: T, ...surplus: []): this {
    Module.prototype.setModule.call(this, name, module, ...surplus);
    return this;
  }

  /** The names, in order. */
  keys(...surplus: []): string[] {
    return [...this.#map('keys', surplus).keys()];
  }

  /** The modules in order, borrowed. */
  values(...surplus: []): T[] {
    return [...this.#map('values', surplus).values()];
  }

  /** Each name with its module, borrowed. */
  entries(...surplus: []): [string, T][] {
    return [...this.#map('entries', surplus)];
  }

  /** Each name with its module, as a Map gives them. */
  [Symbol.iterator](): IterableIterator<[string, T]> {
    return this.entries().values();
  }

  #map(op: string, surplus: readonly unknown[] = []): ReadonlyMap<string, T> {
    requireNoArguments(op, surplus);
    requireAlive(op, this, 'the module');
    return Module.submodulesOf(this) as ReadonlyMap<string, T>;
  }
}
