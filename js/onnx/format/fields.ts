// Protocol Buffers messages, read by a table of their fields.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { joinBytes, textOf } from '../../support/bytes.js';

/** The most fields and listed numbers in a file, apart from tensors' values. A graph of 10,000 nodes has 300,000. */
const MOST_FIELDS = 5_000_000;
/** A message takes about as much memory as this many fields. */
const MESSAGE_COST = 4;

/** A message's fields by number, each with all its values. They are parsed when they are asked for. */
export class Message {
  readonly #fields = new Map<number, (Uint8Array | bigint)[]>();

  readonly #budget: { left: number };

  /** All the messages of one file share a `budget`. */
  constructor(bytes: Uint8Array, budget = { left: MOST_FIELDS }) {
    this.#budget = budget;
    this.#spend(MESSAGE_COST);
    const reader = new BinaryReader(bytes);
    const fixed = (length: number) => {
      reader.pos += length;
      if (reader.pos > reader.len) throw new RangeError('premature EOF');
      return bytes.subarray(reader.pos - length, reader.pos);
    };
    while (reader.pos < reader.len) {
      this.#spend(1);
      const [field, wire] = reader.tag();
      if (wire === WireType.StartGroup || wire === WireType.EndGroup) throw new RangeError('it holds a group');
      let values = this.#fields.get(field);
      if (!values) this.#fields.set(field, (values = []));
      if (wire === WireType.Varint) values.push(BigInt(reader.int64()));
      else values.push(wire === WireType.LengthDelimited ? reader.bytes() : fixed(wire === WireType.Bit32 ? 4 : 8));
    }
  }

  has(field: number): boolean {
    return this.#fields.has(field);
  }

  /** Each value of a field that is no varint. */
  pieces(field: number): Uint8Array[] {
    const values = this.#fields.get(field) ?? [];
    if (values.some((value) => typeof value === 'bigint')) throw new RangeError(`field ${field} has the wrong type`);
    return values as Uint8Array[];
  }

  /** The bytes of fixed-size numbers, packed or not. */
  joined(field: number): Uint8Array {
    const pieces = this.pieces(field);
    return pieces.length === 1 ? pieces[0] : joinBytes(pieces);
  }

  floats(field: number): number[] {
    const bytes = this.joined(field);
    this.#spend(bytes.length / 4);
    return Array.from(new Float32Array(bytes.slice().buffer));
  }

  /** Packed or not. */
  eachVarint(field: number, visit: (value: bigint) => void): void {
    for (const value of this.#fields.get(field) ?? []) {
      if (typeof value === 'bigint') visit(value);
      else for (const reader = new BinaryReader(value); reader.pos < reader.len;) visit(BigInt(reader.int64()));
    }
  }

  /** The last byte of each is the one without its high bit. */
  countVarints(field: number): number {
    const endsIn = (bytes: Uint8Array) => bytes.reduce((ends, byte) => ends + Number(byte < 0x80), 0);
    const values = this.#fields.get(field) ?? [];
    return values.reduce((sum: number, value) => sum + (typeof value === 'bigint' ? 1 : endsIn(value)), 0);
  }

  varints(field: number): bigint[] {
    const all: bigint[] = [];
    this.#spend(this.countVarints(field));
    this.eachVarint(field, (value) => all.push(value));
    return all;
  }

  integer(field: number): number {
    return Number(this.varints(field).at(-1) ?? 0);
  }

  texts(field: number): string[] {
    return this.pieces(field).map(textOf);
  }

  text(field: number): string {
    return this.texts(field).at(-1) ?? '';
  }

  messages(field: number): Message[] {
    return this.pieces(field).map((piece) => new Message(piece, this.#budget));
  }

  message(field: number): Message | undefined {
    return this.has(field) ? new Message(this.joined(field), this.#budget) : undefined;
  }

  #spend(fields: number): void {
    this.#budget.left -= fields;
    if (this.#budget.left < 0) throw new RangeError(`it has more than ${MOST_FIELDS} fields, which is the limit`);
  }
}
