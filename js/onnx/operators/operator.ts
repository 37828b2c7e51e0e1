// How an operator is written down. A row names its inputs and attributes, so that what it does not know is refused at load.
import type { DType, Tensor, Weight } from '../../index.js';
import { isArrayOf, isString, show } from '../../support/values.js';
import type { ExtensionName } from '../extensions.js';
import { type Graph, isGraph, isStored, type Node, type Stored } from '../graph.js';
import { isDType, typeNamed } from '../types.js';
import type { Host, Value } from '../values.js';

/** The forms in which `run` can be given an input. */
interface Forms {
  tensor: Tensor;
  numbers: readonly number[];
  /** The one value of a scalar, or of a vector of one. */
  number: number;
  /** For an operator that reads only the shape, or the dtype. */
  shaped: Tensor | Host;
  weight: Weight;
  sequence: Tensor[];
  value: Value;
}

/** With a `?`, the input may be left out. */
export type Input = keyof Forms | `${keyof Forms}?`;
type Given<Form> = Form extends `${infer Bare extends keyof Forms}?`
  ? Forms[Bare] | undefined
  : Forms[Form & keyof Forms];
type Inputs<List extends readonly Input[], Rest> = [
  ...{ -readonly [Place in keyof List]: Given<List[Place]> },
  ...Given<Rest>[],
];

/** An attribute that is a graph. It gives values of the open scope, and leaves its arguments alone. */
export type Body = ((args: readonly Value[]) => Value[]) & Pick<Graph, 'inputs' | 'outputs'>;

/** What an attribute may hold. `read` turns that into what `run` is given. */
export interface Setting<T> {
  expected: string;
  accepts: (value: unknown) => boolean;
  read?: (value: never) => T;
  fallback?: T;
  isRequired?: boolean;
}

interface Maker<T> {
  (): Setting<T | undefined>;
  (fallback: T): Setting<T>;
}

const maker = <T>(expected: string, accepts: (value: unknown) => boolean, read?: (value: never) => T) =>
  ((fallback?: T) => ({ expected, accepts, read, fallback })) as Maker<T>;
const isNumber = (value: unknown): value is number => typeof value === 'number';

export const real = maker<number>('a number', isNumber);
export const int = maker<number>('a whole number', Number.isInteger);
export const flag = maker<boolean>('0 or 1', Number.isInteger, (value: number) => value !== 0);
export const numbers = maker<readonly number[]>('a list of numbers', (value) => isArrayOf(value, isNumber));
export const text = maker<string>('a string', isString);
export const texts = maker<readonly string[]>('a list of strings', (value) => isArrayOf(value, isString));
export const stored = maker<Stored>('a tensor', isStored);
/** The code of a type, given as its dtype; 0 counts as none. */
export const dtype = maker<DType>(
  'a type that is supported',
  (value) => value === 0 || (isNumber(value) && isDType(typeNamed(value))),
  (code: number) => (typeNamed(code) || undefined) as DType,
);
export const body: Setting<Body> = { expected: 'a graph', accepts: isGraph, isRequired: true };
/** For an attribute that cannot change the answer. */
export const unused: Setting<unknown> = { expected: 'anything', accepts: () => true };

/** One of these values, by default the first. */
export const choice = <const T extends string | number>(...choices: T[]): Setting<T> => ({
  expected: choices.map(show).join(' or '),
  accepts: (value) => choices.includes(value as T),
  fallback: choices[0],
});

export const required = <T>(setting: Setting<T | undefined>): Setting<T> => ({
  ...(setting as Setting<T>),
  isRequired: true,
});

export type Settings = Record<string, Setting<unknown>>;
export type Attributes<Table> = { [Name in keyof Table]: Table[Name] extends Setting<infer T> ? T : never };

/** The outputs of a node, in order. An operator's one sequence is `[[a, b]]`, and one that nothing reads may be undefined. */
export type Results = Tensor | Host | readonly (Value | undefined)[];

interface Row<List extends readonly Input[], Rest, Table> {
  /** The opset from which the row holds, up to the next row's. */
  since: number;
  inputs: List;
  /** The form of any further inputs. */
  rest?: Rest;
  attributes?: Table;
  /** It runs in a scope. It may return an input, and never writes to one. */
  run(inputs: Inputs<List, Rest>, attributes: Attributes<Table>, node: Node): Results;
  /** The same where all inputs are numbers. If it gives nothing, `run` does the work. */
  onHost?(inputs: Host[], attributes: Attributes<Table>): Host | undefined;
  /** Why this node cannot run, if it cannot. */
  refuse?(attributes: Attributes<Table>, node: Node): string | false | undefined;
  /** Its results are never folded into constants. */
  isRandom?: boolean;
  /** The entry that must be loaded for it. */
  needs?: ExtensionName;
}

export type Operator = Row<readonly Input[], Input, Settings>;

/** By name, each with its rows in the order of `since`. */
export type Operators = Record<string, Operator | Operator[]>;

/** Gives `run` the types of what the row names. */
export const operator = <
  const List extends readonly Input[],
  Rest extends Input = never,
  Table extends Settings = Record<never, never>,
>(
  row: Row<List, Rest, Table>,
): Operator => row as unknown as Operator;
