// Protocol Buffers messages, read by a table of their fields.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

/** A message's fields by number, each with all its values. They are parsed when they are asked for. */
export class Message {
  readonly #fields = new Map<number, (Uint8Array | bigint)[]>();

  constructor(bytes: Uint8Array) {
    const reader = new BinaryReader(bytes);
    const fixed = (length: number) => {
      reader.pos += length;
      if (reader.pos > reader.len) throw new RangeError('premature EOF');
      return bytes.subarray(reader.pos - length, reader.pos);
    };
    while (reader.pos < reader.len) {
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
    if (pieces.length === 1) return pieces[0];
    const bytes = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0));
    pieces.reduce((at, piece) => (bytes.set(piece, at), at + piece.length), 0);
    return bytes;
  }

  floats(field: number): number[] {
    return Array.from(new Float32Array(Uint8Array.from(this.joined(field)).buffer));
  }

  /** Packed or not. */
  varints(field: number): bigint[] {
    const all: bigint[] = [];
    for (const value of this.#fields.get(field) ?? []) {
      if (typeof value === 'bigint') all.push(value);
      else for (const reader = new BinaryReader(value); reader.pos < reader.len;) all.push(BigInt(reader.int64()));
    }
    return all;
  }

  integer(field: number): number {
    return Number(this.varints(field).at(-1) ?? 0);
  }

  texts(field: number): string[] {
    return this.pieces(field).map((piece) => decoder.decode(piece));
  }

  text(field: number): string {
    return this.texts(field).at(-1) ?? '';
  }

  messages(field: number): Message[] {
    return this.pieces(field).map((piece) => new Message(piece));
  }

  message(field: number): Message | undefined {
    return this.has(field) ? new Message(this.joined(field)) : undefined;
  }
}

const decoder = /* @__PURE__ */ new TextDecoder();
