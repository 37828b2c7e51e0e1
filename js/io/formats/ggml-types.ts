import type { QuantizedFormat } from '../../index.js';
import { ELEMENTS, type Encoding } from '../encodings.js';

/** `weights` values take `bytes` bytes. */
interface Blocks {
  weights: number;
  bytes: number;
}

type Row = [id: number, name: string, weights: number, bytes: number];

const QUANTIZED: Row[] = [
  [2, 'q4_0', 32, 18],
  [3, 'q4_1', 32, 20],
  [6, 'q5_0', 32, 22],
  [7, 'q5_1', 32, 24],
  [8, 'q8_0', 32, 34],
  [12, 'q4_k', 256, 144],
  [13, 'q5_k', 256, 176],
  [14, 'q6_k', 256, 210],
];

/** Known only by size, so that `inspect` lists them and `names` can pass over them. */
const UNSUPPORTED: Row[] = [
  [9, 'q8_1', 32, 36],
  [10, 'q2_k', 256, 84],
  [11, 'q3_k', 256, 110],
  [15, 'q8_k', 256, 292],
  [16, 'iq2_xxs', 256, 66],
  [17, 'iq2_xs', 256, 74],
  [18, 'iq3_xxs', 256, 98],
  [19, 'iq1_s', 256, 50],
  [20, 'iq4_nl', 32, 18],
  [21, 'iq3_s', 256, 110],
  [22, 'iq2_s', 256, 82],
  [23, 'iq4_xs', 256, 136],
  [29, 'iq1_m', 256, 56],
  [34, 'tq1_0', 256, 54],
  [35, 'tq2_0', 256, 66],
  [39, 'mxfp4', 32, 17],
];

const PLAIN = { 0: 'F32', 1: 'F16', 24: 'I8', 25: 'I16', 26: 'I32', 27: 'I64', 28: 'F64', 30: 'BF16' } as const;

/** The tensor type that GGUF gives this number. */
export function ggmlType(id: number): (Blocks & { name: string; encoding: Encoding }) | undefined {
  if (id in PLAIN) {
    const name = PLAIN[id as keyof typeof PLAIN];
    const encoding = ELEMENTS[name];
    return { name, weights: 1, bytes: encoding.size, encoding };
  }
  const row = [...QUANTIZED, ...UNSUPPORTED].find(([rowId]) => rowId === id);
  if (!row) return undefined;
  const [, dtype, weights, bytes] = row;
  const reason = `has the unsupported type ${dtype.toUpperCase()}; use a Q8_0, Q4_0, Q4_K_M, Q5_K_M or Q6_K file`;
  const encoding: Encoding = QUANTIZED.includes(row)
    ? { kind: 'quantized', dtype: dtype as QuantizedFormat }
    : { kind: 'unsupported', dtype, reason };
  return { name: dtype.toUpperCase(), weights, bytes, encoding };
}
