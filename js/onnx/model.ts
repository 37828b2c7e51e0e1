import { ArgumentError, DeletedError, type DType, InitError, isReady, noGrad, Owner, scope, Tensor } from '../index.js';
import { guarded, optionsOf, parseOptions, refuseSurplus } from '../support/kinds.js';
import type { Source } from '../support/sources/types.js';
import { isArrayOf, isString, show } from '../support/values.js';
import { compileModel } from './compile.js';
import { addressOf } from './constants.js';
import { checkFeeds } from './feeds.js';
import type { Decoded } from './format/decode.js';
import type { Declared } from './graph.js';
import { readModel } from './loading/files.js';
import { ONNX_OPTIONS, type OnnxOptions } from './loading/options.js';
import { PASSES } from './passes/table.js';
import { type Observer, Program } from './program/program.js';
import { asTensor, Host, type Value } from './values.js';

/** An input or an output of a model. */
export interface ValueInfo {
  name: string;
  dtype: DType;
  /** A size that may vary has a name, which may be empty. */
  shape: (number | string)[];
  /** Set if the value is an array of such tensors. */
  isSequence?: true;
  /** Set if the value may be null, or as an input, left out. */
  isOptional?: true;
}

/** The time of one node. */
export interface ProfileRow {
  op: string;
  name: string;
  ms: number;
}

/** A tensor, a sequence of tensors, or an optional that holds nothing. */
export type OnnxValue = Tensor | Tensor[] | null;

/** Options of `run`. */
export interface RunOptions {
  /** The outputs to compute. By default, all. */
  outputs?: readonly string[];
}

const RUN_OPTIONS = optionsOf<RunOptions>({
  outputs: guarded('an array of names', (value) => isArrayOf(value, isString)),
});

const infoOf = ({ name, type, shape = [], isSequence, isOptional }: Declared): ValueInfo => ({
  name,
  dtype: type as DType,
  shape: [...shape],
  ...(isSequence && { isSequence }),
  ...(isOptional && { isOptional }),
});

/** An ONNX model. It owns its weights until `delete()`. */
export class OnnxModel extends Owner {
  /** What `run` must be fed. */
  readonly inputs: ValueInfo[];
  /** What `run` gives. */
  readonly outputs: ValueInfo[];
  readonly #declared: Declared[];
  readonly #defaulted: string[];
  readonly #outputNames: string[];
  readonly #program: Program;
  readonly #weights: [start: number, end: number][];

  private constructor(program: Program, decoded: Decoded) {
    if (!(program instanceof Program)) throw new ArgumentError('OnnxModel: use await OnnxModel.load(source)');
    super();
    const { inputs, outputs } = decoded.graph;
    this.#defaulted = decoded.defaulted;
    this.#program = program;
    this.#declared = inputs;
    this.#outputNames = outputs.map(({ name }) => name);
    this.#weights = program.weights().map((weight) => [addressOf(weight), addressOf(weight) + weight.nbytes]);
    this.inputs = inputs.map(infoOf);
    this.outputs = outputs.map(infoOf);
  }

  /**
   * Reads a model from a path, a URL, a Response, a Blob, a stream or bytes, or as 'owner/name/file.onnx' from the hub.
   * One that needs what is not supported is refused, by a FormatError that lists all of it.
   *
   * @example
   * const model = await OnnxModel.load('./model.onnx');
   * const { logits } = model.run({ pixels });
   */
  static async load(source: Source, options: OnnxOptions = {}, ...surplus: never[]): Promise<OnnxModel> {
    const op = 'OnnxModel.load';
    const parsed = parseOptions(op, ONNX_OPTIONS, options, surplus);
    const { signal, weights, without } = parsed;
    if (!isReady()) throw new InitError(`${op}: call \`await ready()\` first`);
    signal?.throwIfAborted();
    const decoded = await readModel(op, source, parsed);
    const passes = Object.entries(PASSES).flatMap(([name, pass]) => (without?.includes(name) ? [] : pass));
    const program = await compileModel(decoded, { op, passes, weights });
    try {
      signal?.throwIfAborted();
      return new OnnxModel(program, decoded);
    } catch (error) {
      program.delete();
      throw error;
    }
  }

  /**
   * Runs the graph. The caller owns the results, and may feed them back with no copy. If some are sequences or
   * optional, give their type, as in `run<{ parts: Tensor[] }>(feeds)`.
   */
  run<Results extends Record<keyof Results, OnnxValue> = Record<string, Tensor>>(
    feeds: Record<string, OnnxValue | undefined>,
    options: RunOptions = {},
    ...surplus: never[]
  ): Results {
    return this.#run('run', feeds, parseOptions('run', RUN_OPTIONS, options, surplus).outputs) as Results;
  }

  /** Runs the graph once, and gives the time of each node as it stands after fusion. */
  profile(feeds: Record<string, OnnxValue | undefined>, ...surplus: never[]): ProfileRow[] {
    refuseSurplus('profile', surplus);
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
    const args = checkFeeds(op, this.#declared, this.#defaulted, feeds);
    const unknown = names.find((name) => !this.#outputNames.includes(name));
    if (unknown !== undefined) {
      throw new ArgumentError(`${op}: there is no output ${show(unknown)}, only ${show(this.#outputNames)}`);
    }
    const wanted = names.map((name) => this.#outputNames.indexOf(name));
    return noGrad(() =>
      scope(() => {
        const results = this.#program.run(op, args, wanted, observer).map((value) => this.#forCaller(value));
        return Object.fromEntries(names.map((name, place) => [name, results[place]]));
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
