// Chooses each matrix's format: the bytes that llama.cpp's Q4_K_M would take go where they lower the error most.
import { QuantizedTensor } from '../../index.js';
import type { EncodedFormat } from './blocks.js';

export interface PlannedMatrix {
  name: string;
  rows: number;
  /** A multiple of 32. */
  columns: number;
  storedBytes: number;
}

/** From narrow to wide, with each format's squared error on trained weights, as a share of plain q5_0's. */
type Ladder = [format: EncodedFormat, error: number][];
const FOR_SUPER_BLOCKS: Ladder = [
  ['q4_k', 2.8],
  ['q5_k', 0.7],
  ['q6_k', 0.18],
  ['q8_0', 0.015],
];
const FOR_OTHER_ROWS: Ladder = [
  ['q5_0', 0.9],
  ['q5_1', 0.55],
  ['q8_0', 0.015],
];

/**
 * A role, the names that have it, and its harm: how far rounding it in all layers moves a model's predictions, in
 * thousandths of a nat for an error of 1. The first match counts.
 */
const ROLES = [
  ['head', /^(lm_head|output|proj_out)\.weight$/, 16],
  ['words', /(embed_tokens|wte|token_embd|shared|word_embeddings)\.weight$/, 1.5],
  ['joined', /\.(c_attn|attn_qkv)\./, 5],
  ['values', /\.(v|v_proj|v_lin|value|attn_v)\./, 4],
  ['down', /\.(down_proj|ffn_down|mlp\.c_proj|\d+\.output\.dense|lin2|fc2|wo)\./, 8],
  ['light', /\.([qo]|(q|o|c|out)_(proj|lin)|query|output\.dense|attn_(q|output))\./, 2],
  ['narrow', /\.(k|k_proj|k_lin|key|attn_k|gate_proj|ffn_gate)\./, 3.5],
  ['other', /^/, 6],
] as const;
type Role = (typeof ROLES)[number];

const roleOf = (name: string): Role => ROLES.find(([, pattern]) => pattern.test(name))!;
const layerOf = (name: string) => Number(/\.(\d{1,4})\./.exec(name)?.[1] ?? -1);

/** The share of the layers in which Q4_K_M widens two matrices: the first and last eighth, and every third between. */
function widenedShare(layers: number): number {
  const [first, last] = [layers >> 3, (7 * layers) >> 3];
  return (first + Math.floor((last - first) / 3) + layers - last) / layers;
}

/** Plans a model, one file at a time. Each file's matrices stay within their own share of the bytes. */
export class FormatPlan {
  private readonly formats = new Map<string, EncodedFormat | undefined>();
  private readonly layers: number;
  private readonly wordsAreHead: boolean;

  /** `names` are those of the whole model, and `tiedHead` is the one among them that repeats the embeddings. */
  constructor(
    names: string[],
    private readonly tiedHead?: string,
  ) {
    this.layers = names.reduce((layers, name) => Math.max(layers, layerOf(name) + 1), 1);
    this.wordsAreHead = !names.some((name) => name !== tiedHead && roleOf(name)[0] === 'head');
  }

  /** Nothing if the matrix stays as it is stored. */
  formatOf(name: string): EncodedFormat | undefined {
    return this.formats.get(this.keyOf(name));
  }

  add(matrices: PlannedMatrix[]): void {
    const distinct = new Map(matrices.map((matrix) => [this.keyOf(matrix.name), matrix]));
    const items = [...distinct].filter(([key]) => !this.formats.has(key)).map((entry) => this.assess(...entry));
    const sum = (part: (item: (typeof items)[number]) => number) => items.reduce((all, item) => all + part(item), 0);
    // Rounding a file that is small enough already would only add error.
    if (sum((item) => item.storedBytes - Math.max(...item.allowances)) <= 1) return;

    let spare = sum((item) => Math.min(...item.allowances) - item.bytes[0]);
    const steps = items.flatMap((item) =>
      item.ladder.slice(1).map(([, error], from) => {
        const cost = item.bytes[from + 1] - item.bytes[from];
        return { item, from, cost, worth: (item.harm * (item.ladder[from][1] - error)) / cost };
      }),
    );
    for (const { item, from, cost } of steps.sort((a, b) => b.worth - a.worth)) {
      if (item.rung !== from || cost > spare || item.bytes[from] >= item.storedBytes) continue;
      item.rung++;
      spare -= cost;
    }
    for (const { key, ladder, rung, bytes, storedBytes } of items) {
      this.formats.set(key, bytes[rung] < storedBytes ? ladder[rung][0] : undefined);
    }
  }

  /** Copies of the embeddings have one format, so that they can still be told and dropped. */
  private keyOf(name: string): string {
    if (name !== this.tiedHead && roleOf(name)[0] !== 'words') return name;
    return this.wordsAreHead ? 'lm_head.weight' : 'shared.weight';
  }

  private assess(key: string, { name, rows, columns, storedBytes }: PlannedMatrix) {
    const { layers } = this;
    const hasSuperBlocks = columns % 256 === 0;
    const ladder = hasSuperBlocks ? FOR_SUPER_BLOCKS : FOR_OTHER_ROWS;
    const bytes = ladder.map(([format]) => rows * QuantizedTensor.rowBytes(format, columns));

    // Q4_K_M is the first rung, and the third where it widens. Joined projections had the second in older versions.
    const [role] = roleOf(key);
    const share = role === 'head' ? 1 : ['joined', 'values', 'down'].includes(role) ? widenedShare(layers) : 0;
    const allowances = [bytes[0] + share * (bytes[2] - bytes[0]), ...(role === 'joined' ? [bytes[1]] : [])];

    // An encoder's embeddings have a head's allowance, but as a rule are only looked up.
    const [, , harm] = roleOf(!this.tiedHead && name.includes('word_embeddings') ? name : key);
    const layer = layerOf(name);
    const part = layer < 0 ? 1 : (layer === 0 || layer === layers - 1 ? 2.5 : 1) / layers;
    return { key, ladder, bytes, storedBytes, allowances, harm: harm * part, rung: 0 };
  }
}
