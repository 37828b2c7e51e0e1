// A graph as a list of steps over numbered slots. A value is deleted at its last use.
import { FormatError, scope, Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { Constants } from '../constants.js';
import { capturesOf, type Graph, isGraph, isStored, type Node } from '../graph.js';
import type { Body, Operator } from '../operators/operator.js';
import { operatorFor } from '../operators/table.js';
import type { Draft, Pass, PassOptions } from '../passes/draft.js';
import { dropUnused } from '../passes/unused.js';
import { attributesFor, type AttributeValues, runNode } from '../step.js';
import { anotherHandle, deleteValue, Host, type Value } from '../values.js';

/** The slot of every input or output that is left out. */
const NOWHERE = 0;

interface Step {
  node: Node;
  operator: Operator;
  attributes: AttributeValues;
  inputs: number[];
  outputs: number[];
  /** Its attributes that are graphs, with the slots that each captures. */
  bodies: { name: string; program: Program; captures: number[] }[];
}

/** The steps that some outputs need, each with the slots that die after it. */
type Plan = { step: Step; frees: number[] }[];

export interface CompileOptions extends PassOptions {
  passes: readonly Pass[];
}

/** Told how long each node of the outermost graph took. */
export type Observer = (node: Node, ms: number) => void;

export class Program {
  /** The names that it takes from the graph around it. `run` is given them after the inputs. */
  captures: string[];
  readonly #declared: Pick<Graph, 'inputs' | 'outputs'>;
  readonly #constants: Constants;
  readonly #bodies: Program[] = [];
  readonly #plans = new Map<string, Plan>();
  #steps: Step[] = [];
  #arguments: number[] = [];
  #outputs: number[] = [];
  #slots: (Value | undefined)[] = [undefined];

  /** It owns tensors from here on, also if `compile` throws. */
  constructor(graph: Graph, outer?: Constants) {
    this.captures = outer ? capturesOf(graph) : [];
    this.#constants = new Constants(graph.constants, outer, new Set(this.captures));
    this.#declared = { inputs: graph.inputs, outputs: graph.outputs };
  }

  compile(graph: Graph, options: CompileOptions): void {
    const { op } = options;
    const outputs = graph.outputs.map(({ name }) => name);
    const draft: Draft = { nodes: graph.nodes, inputs: graph.inputs, outputs, constants: this.#constants, options };
    for (const pass of [dropUnused, ...options.passes.flatMap((each) => [each, dropUnused])]) scope(() => pass(draft));

    const slots = new Map([['', NOWHERE]]);
    const define = (name: string, value?: Value) => {
      if (name === '') return NOWHERE;
      if (slots.has(name)) throw new FormatError(`${op}: the value ${show(name)} is defined twice`);
      slots.set(name, this.#slots.length);
      return this.#slots.push(value) - 1;
    };
    const find = (name: string) => {
      if (!slots.has(name)) throw new FormatError(`${op}: the value ${show(name)} is read before it is defined`);
      return slots.get(name)!;
    };
    this.#arguments = [...graph.inputs.map(({ name }) => name), ...this.captures].map((name) => define(name));
    for (const name of this.#constants.names()) define(name, this.#constants.get(name));
    this.#steps = draft.nodes.map((node) => {
      const operator = operatorFor(node)!;
      const bodies = [...node.attributes].flatMap(([name, value]) => {
        if (!isGraph(value)) return [];
        const program = new Program(value, this.#constants);
        this.#bodies.push(program);
        program.compile(value, options);
        return { name, program, captures: program.captures.map(find) };
      });
      const attributes = attributesFor(withOwnBytes(node), operator);
      for (const { name } of bodies) attributes[name] = undefined;
      return {
        // Without its attributes, which may hold on to the file's bytes.
        node: { ...node, attributes: new Map() },
        operator,
        attributes,
        bodies,
        inputs: node.inputs.map(find),
        outputs: node.outputs.map((name) => define(name)),
      };
    });
    this.#outputs = outputs.map(find);
    this.#dropUnread(slots);
  }

  /** Gives values of the open scope, for the outputs at the places `wanted`. It leaves `args` alone. */
  run(
    op: string,
    args: readonly Value[],
    wanted = this.#outputs.map((_, place) => place),
    observer?: Observer,
  ): Value[] {
    if (args.length !== this.#arguments.length) {
      const [takes, given] = [this.#arguments, args].map(({ length }) => length - this.captures.length);
      throw new FormatError(`${op}: its graph takes ${takes} inputs, not ${given}`);
    }
    const slots = this.#slots.slice();
    this.#arguments.forEach((slot, place) => slot !== NOWHERE && (slots[slot] = args[place]));
    return scope(() => {
      for (const { step, frees } of this.#planFor(wanted)) {
        const started = observer ? performance.now() : 0;
        const values = step.inputs.map((slot) => slots[slot]);
        const results = runNode(op, step.node, step.operator, this.#withBodies(op, step, slots), values);
        step.outputs.forEach((slot, place) => (slots[slot] = results[place]));
        for (const slot of frees) deleteValue(slots[slot]);
        observer?.(step.node, performance.now() - started);
      }
      return wanted.map((place) => anotherHandle(slots[this.#outputs[place]] ?? null));
    });
  }

  /** The dense tensors that it and its bodies hold. */
  weights(): Tensor[] {
    const own = this.#slots.flatMap((value) => (value instanceof Host ? value.tensor : value));
    return [...own.filter((value) => value instanceof Tensor), ...this.#bodies.flatMap((body) => body.weights())];
  }

  delete(): void {
    for (const body of this.#bodies) body.delete();
    this.#constants.clear();
  }

  /** A body's passes may have replaced the outer weights that it read, which would then be held twice. */
  #dropUnread(slots: Map<string, number>): void {
    const reads = this.#steps.flatMap(({ inputs, bodies }) => [...inputs, ...bodies.flatMap((each) => each.captures)]);
    const read = new Set([...reads, ...this.#outputs]);
    const isRead = (name: string) => read.has(slots.get(name)!);
    this.#arguments = this.#arguments.filter((slot, place) => place < this.#declared.inputs.length || read.has(slot));
    this.captures = this.captures.filter(isRead);
    for (const name of this.#constants.names().filter((each) => !isRead(each))) {
      this.#constants.remove(name);
      this.#slots[slots.get(name)!] = undefined;
    }
  }

  #withBodies(op: string, { attributes, bodies }: Step, slots: (Value | undefined)[]): AttributeValues {
    if (bodies.length === 0) return attributes;
    const bound = bodies.map(({ name, program, captures }): [string, Body] => [
      name,
      Object.assign(
        (args: readonly Value[]) => program.run(op, [...args, ...captures.map((slot) => slots[slot] ?? null)]),
        program.#declared,
      ),
    ]);
    return { ...attributes, ...Object.fromEntries(bound) };
  }

  #planFor(wanted: readonly number[]): Plan {
    const key = wanted.join();
    const known = this.#plans.get(key);
    if (known) return known;
    const made = new Set(this.#steps.flatMap(({ outputs }) => outputs));
    const needed = new Set(wanted.map((place) => this.#outputs[place]));
    const plan: Plan = [];
    for (const step of [...this.#steps].reverse()) {
      if (!step.outputs.some((slot) => slot !== NOWHERE && needed.has(slot))) continue;
      const touched = new Set([...step.outputs, ...step.inputs, ...step.bodies.flatMap(({ captures }) => captures)]);
      plan.push({ step, frees: [...touched].filter((slot) => made.has(slot) && !needed.has(slot)) });
      for (const slot of touched) needed.add(slot);
    }
    this.#plans.set(key, plan.reverse());
    return plan;
  }
}

/** The tensors among a node's attributes are views that would keep the whole file alive. */
function withOwnBytes(node: Node): Node {
  const attributes = new Map(node.attributes);
  for (const [name, value] of attributes) {
    if (isStored(value)) attributes.set(name, { ...value, bytes: value.bytes.slice() });
  }
  return { ...node, attributes };
}
