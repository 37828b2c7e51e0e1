// The types of what crosses the border with WebAssembly. border.ts describes each binding in these.

/** A number that stands for something of C++'s: an enumerator, or the handle of a tensor. */
export type Code<Name extends string> = number & { readonly standsFor: Name };

/** A value that knows the number that stands for it in a call: a tensor, a dtype, a random stream. */
export interface Wired<Name extends string = string> {
  toWire(op: string): Code<Name>;
}

export type Passed<Name extends string> = Code<Name> | Wired<Name>;

/** For a Dims or a span. One that is left out is empty. */
export type List<Entry> = readonly Entry[] | undefined;

/** What any parameter takes. */
export type Argument = number | bigint | boolean | undefined | Wired | List<number | Wired>;

/** A function that src/bindings registers. */
export interface Binding<Takes extends Argument[], Gives extends number> {
  takes: Takes;
  gives: Gives;
}

/** The value of each enumerator of a C++ enum, by its name. */
export function enumerators<Enum extends string, const Names extends readonly string[]>(
  _name: Enum,
  names: Names,
): Record<Names[number], Code<Enum>> {
  return Object.fromEntries(names.map((name, code) => [name, code])) as Record<Names[number], Code<Enum>>;
}

/** The name of the enumerator that has this value. */
export function nameOf<Name extends string, Value extends number>(values: Record<Name, Value>, value: Value): Name {
  return Object.keys(values)[value] as Name;
}
