import { textOf } from '../../support/bytes.js';
import { isRecord, messageOf } from '../../support/values.js';
import { LIMITS } from '../limits.js';
import type { ByteReader } from '../reader.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [...'"\\,[]{}'].map((mark) =>
  mark.charCodeAt(0),
);

/** Applies the limits before JSON.parse spends time and memory. */
function checkLimits(reader: ByteReader, bytes: Uint8Array, what: string): void {
  const excess = (limit: string) => reader.refusal(`${what} exceeds the limit of ${limit}`);
  let [depth, values, objects, inString] = [0, 0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += Number(byte === BACKSLASH);
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA && ++values > LIMITS.headerValues) throw excess(`${LIMITS.headerValues} values`);
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth > LIMITS.nesting) throw excess(`${LIMITS.nesting} levels of nesting`);
      // The header and its metadata are objects too.
      if (byte === OPEN_OBJECT && ++objects > LIMITS.tensors + 2) throw excess(`${LIMITS.tensors} tensors`);
    }
  }
}

export function parseJsonObject(reader: ByteReader, bytes: Uint8Array, what: string): Record<string, unknown> {
  checkLimits(reader, bytes, what);
  let value;
  try {
    // Trimming takes a byte-order mark too.
    value = JSON.parse(textOf(bytes).trim());
  } catch (cause) {
    throw reader.refusal(`${what} is damaged or cut short: it is not valid JSON (${messageOf(cause)})`, cause);
  }
  if (!isRecord(value)) throw reader.refusal(`${what} is not a JSON object`);
  return value;
}
