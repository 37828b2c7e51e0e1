// Parts of a tokenizer.json, with every key that Python's tokenizers needs to read them back.

/** SentencePiece's mark for a space. */
export const MARK = '▁';

export const replacing = (from: string, content: string) => ({ type: 'Replace', pattern: { String: from }, content });

export const splitting = (pattern: string) => ({
  type: 'Split',
  pattern: { Regex: pattern },
  behavior: 'Isolated',
  invert: false,
});

export const byteLevel = (use_regex = true, add_prefix_space = false) => ({
  type: 'ByteLevel',
  add_prefix_space,
  trim_offsets: true,
  use_regex,
});

export const inTurn = (...pretokenizers: object[]) => ({ type: 'Sequence', pretokenizers });

/** The words of Llama 3 and of Qwen, which differ in how many digits stay together. */
export const wordsWithDigits = (digits: number) =>
  splitting(
    String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,${digits}}|` +
      String.raw` ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
  );

export const bytesDecoder = (...more: object[]) => ({
  type: 'Sequence',
  decoders: [replacing(MARK, ' '), { type: 'ByteFallback' }, { type: 'Fuse' }, ...more],
});

/** A token and its id. */
export type Entry = [token: string, id: number];
/** 'A' and 'B' are the texts. */
type Item = Entry | 'A' | 'B';

/** A post-processor. A pair is laid out as `single` and then `second`, whose items have the type id `secondType`. */
export function template(single: Item[], second: Item[], secondType: number) {
  const itemsOf = (items: Item[], type_id: number) =>
    items.map((item) => ({ [Array.isArray(item) ? 'SpecialToken' : 'Sequence']: { id: item[0], type_id } }));
  const tokens = [...single, ...second].filter((item) => Array.isArray(item));
  return {
    type: 'TemplateProcessing',
    single: itemsOf(single, 0),
    pair: [...itemsOf(single, 0), ...itemsOf(second, secondType)],
    special_tokens: Object.fromEntries(tokens.map(([id, number]) => [id, { id, ids: [number], tokens: [id] }])),
  };
}
