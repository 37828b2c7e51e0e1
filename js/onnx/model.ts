import {
  ArgumentError,
  DeletedError,
  type DType,
  DTypeError,
  noGrad,
  Owner,
  scope,
  ShapeError,
  Tensor,
} from '../index.js';
import { bytesOf } from '../support/bytes.js';
import { isRecord, show } from '../support/values.js';
import { checkModel, compileModel } from './compile.js';
import { decodeModel } from './format/decode.js';
import type { Declared } from './graph.js';
import { PASSES } from './passes/table.js';
import { addressOf } from './program/constants.js';
import type { Observer, Program } from './program/program.js';
import { asTensor, Host, type Value } from './values.js';

/** An input or an output of a model. */
export interface ValueInfo {
  name: string;
  dtype: DType;
  /** A size that may vary has a name, which may be empty. */
  shape: (number | string)[];
}

/** The time of one node. */
export interface ProfileRow {
  op: string;
  name: string;
  ms: number;
}

function checkFeed(op: string, { name, type, shape, isSequence, isOptional }: Declared, feed: unknown): Value {
  if (feed == null && isOptional) return null;
  const tensors = isSequence && Array.isArray(feed) ? feed : [feed];
  if (isSequence !== Array.isArray(feed) || !tensors.every((tensor) => tensor instanceof Tensor)) {
    const form = isSequence ? 'an array of tensors' : 'a tensor';
    throw new ArgumentError(`${op}: the input ${show(name)} must be ${form} of ${type}, not ${show(feed)}`);
  }
  for (const { dtype, shape: sizes } of tensors as Tensor[]) {
    if (type && dtype !== type) throw new DTypeError(`${op}: the input ${show(name)} must be ${type}, not ${dtype}`);
    const fits = (size: number | string, axis: number) => typeof size === 'string' || size === sizes[axis];
    if (!isSequence && shape && (shape.length !== sizes.length || !shape.every(fits))) {
      const wanted = shape.map((size) => (size === '' ? '?' : size)).join(', ');
      throw new ShapeError(`${op}: the input ${show(name)} must have shape [${wanted}], not ${show(sizes)}`);
    }
  }
  return feed as Value;
}

const infoOf = ({ name, type, shape = [] }: Declared): ValueInfo => ({ name, dtype: type as DType, shape: [...shape] });

/** An ONNX model. It owns its weights until `delete()`. */
export class OnnxModel extends Owner {
  /** What `run` must be fed. */
  readonly inputs: ValueInfo[];
  /** What `run` gives. */
  readonly outputs: ValueInfo[];
  readonly #declared: Declared[];
  readonly #outputNames: string[];
  readonly #program: Program;
  readonly #weights: [start: number, end: number][];

  private constructor(program: Program, inputs: Declared[], outputs: Declared[]) {
    super();
    this.#program = program;
    this.#declared = inputs;
    this.#outputNames = outputs.map(({ name }) => name);
    this.#weights = program.weights().map((weight) => [addressOf(weight), addressOf(weight) + weight.nbytes]);
    this.inputs = inputs.map(infoOf);
    this.outputs = outputs.map(infoOf);
  }

  /** Reads a model. */
  static async load(
    source: ArrayBufferView,
    options: { /** @internal */ without?: string[] } = {},
  ): Promise<OnnxModel> {
    const op = 'OnnxModel.load';
    const decoded = decodeModel(`${op}: the data`, bytesOf(source));
    checkModel(`${op}: the data`, decoded);
    const passes = Object.entries(PASSES).flatMap(([name, pass]) => (options.without?.includes(name) ? [] : pass));
    return new OnnxModel(await compileModel(decoded, { op, passes }), decoded.graph.inputs, decoded.graph.outputs);
  }

  /** Runs the graph. The caller owns the results. `outputs` names those to compute; by default, all. */
  run(feeds: Record<string, Tensor>, { outputs }: { outputs?: readonly string[] } = {}): Record<string, Tensor> {
    return this.#run('run', feeds, outputs);
  }

  /** Runs the graph once, and gives the time of each node as it stands after fusion. */
  profile(feeds: Record<string, Tensor>): ProfileRow[] {
    const rows: ProfileRow[] = [];
    scope(() => void this.#run('profile', feeds, undefined, ({ op, name }, ms) => rows.push({ op, name, ms })));
    return rows;
  }

  /** Deletes the weights. */
  protected override release(): void {
    this.#program.delete();
  }

  #run(op: string, feeds: unknown, names: readonly string[] = this.#outputNames, observer?: Observer) {
    if (this.isDeleted()) throw new DeletedError(`${op}: the model has been deleted`);
    if (!isRecord(feeds)) throw new ArgumentError(`${op}: feeds must be an object of tensors, not ${show(feeds)}`);
    const inputNames = this.#declared.map(({ name }) => name);
    const refuseUnknown = (what: string, given: readonly string[], known: string[]) => {
      const unknown = given.find((name) => !known.includes(name));
      if (unknown !== undefined)
        throw new ArgumentError(`${op}: there is no ${what} ${show(unknown)}, only ${show(known)}`);
    };
    refuseUnknown('input', Object.keys(feeds), inputNames);
    refuseUnknown('output', names, this.#outputNames);
    const args = this.#declared.map((input) =>
      checkFeed(op, input, Object.hasOwn(feeds, input.name) ? feeds[input.name] : undefined),
    );
    const wanted = names.map((name) => this.#outputNames.indexOf(name));
    return noGrad(() =>
      scope(() => {
        const results = this.#program.run(op, args, wanted, observer).map((value) => this.#forCaller(value));
        return Object.fromEntries(names.map((name, place) => [name, results[place]])) as Record<string, Tensor>;
      }),
    );
  }

  /** A result may be a view of a weight, which the caller must not be able to write to. */
  #forCaller(value: Value): unknown {
    if (Array.isArray(value)) return value.map((tensor) => this.#forCaller(tensor));
    if (!(value instanceof Tensor || value instanceof Host)) return value;
    const tensor = asTensor(value).contiguous();
    const address = addressOf(tensor);
    return this.#weights.some(([start, end]) => address >= start && address < end) ? tensor.clone() : tensor;
  }
}
