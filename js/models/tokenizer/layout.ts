// The post-processor: where the special tokens go around one text or two.
import { stepsOf } from './steps.js';
import { type Span, widthAt } from './traced.js';

/** A text's tokens, with no special ones added. */
export interface Pieces {
  ids: number[];
  offsets: Span[];
  /** The index of the word that each token is part of. */
  words: number[];
}

/** What a model reads. An added special token has the offsets [0, 0], and null for its sequence. */
export interface Arranged {
  ids: number[];
  typeIds: number[];
  offsets: Span[];
  sequences: (0 | 1 | null)[];
}

/** Either special tokens, or the place of the first or the second text. */
type Slot = { typeId: number } & ({ ids: number[] } | { sequence: 0 | 1 });
/** For one text, and for two. */
export type Layouts = [Slot[], Slot[]];
type TemplateItem = Partial<Record<'SpecialToken' | 'Sequence', { id: string; type_id: number }>>;

const FIRST: Slot = { sequence: 0, typeId: 0 };
const SECOND: Slot = { sequence: 1, typeId: 1 };

export function layoutsOf(processor: unknown, idOf: (token: string) => number): Layouts {
  const step = stepsOf(processor).find(({ type }) => type !== 'ByteLevel');
  const plain: Layouts = [[FIRST], [FIRST, SECOND]];
  if (!step) return plain;
  if (step.type === 'TemplateProcessing') {
    const specials = step.special_tokens as Record<string, { tokens?: string[] }> | undefined;
    const slotOf = ({ SpecialToken: token, Sequence: text }: TemplateItem): Slot =>
      token
        ? { ids: (specials?.[token.id]?.tokens ?? [token.id]).map(idOf), typeId: token.type_id }
        : { sequence: text!.id === 'A' ? 0 : 1, typeId: text!.type_id };
    return [step.single, step.pair].map((items, at) => (items as TemplateItem[])?.map(slotOf) ?? plain[at]) as Layouts;
  }
  if (!/^(Bert|Roberta)Processing$/.test(step.type)) throw new Error(`unknown type of post-processor: ${step.type}`);
  const [cls, sep] = [step.cls, step.sep].map((entry) => ({ ids: [idOf((entry as string[])[0])], typeId: 0 }));
  const second =
    step.type === 'BertProcessing' ? [SECOND, { ...sep, typeId: 1 }] : [sep, { ...SECOND, typeId: 0 }, sep];
  return [
    [cls, FIRST, sep],
    [cls, FIRST, sep, ...second],
  ];
}

export function arrange(layouts: Layouts, texts: Pieces[]): Arranged {
  const all: Arranged = { ids: [], typeIds: [], offsets: [], sequences: [] };
  for (const slot of layouts[texts.length - 1]) {
    const sequence = 'ids' in slot ? null : slot.sequence;
    const { ids, offsets }: Partial<Pieces> = 'ids' in slot ? slot : texts[slot.sequence];
    ids.forEach((id, at) => {
      all.ids.push(id);
      all.typeIds.push(slot.typeId);
      all.offsets.push(offsets?.[at] ?? [0, 0]);
      all.sequences.push(sequence);
    });
  }
  return all;
}

export const slicePieces = ({ ids, offsets, words }: Pieces, start: number, end: number): Pieces => ({
  ids: ids.slice(start, end),
  offsets: offsets.slice(start, end),
  words: words.slice(start, end),
});

/** How many tokens each text keeps of `room`: the longer one is cut first, and gets the odd token. */
export function shares(room: number, [first, second = 0]: number[]): number[] {
  const shorter = Math.min(first, second, Math.floor(room / 2));
  const longer = Math.min(Math.max(first, second), room - shorter);
  return first > second ? [longer, shorter] : [shorter, longer];
}

/** `trim_offsets`: leaves a token's spaces out of its span, but for one that `add_prefix_space` may have put first. */
export function trimSpan(text: string, token: string, [start, end]: Span, keepsOneSpace: boolean): Span {
  const isSpace = (at: number) => /[Ġ\p{White_Space}]/u.test(token.charAt(at));
  let [leading, trailing] = [0, 0];
  while (isSpace(leading)) leading++;
  while (isSpace(token.length - 1 - trailing)) trailing++;
  if (keepsOneSpace && leading === 1) leading = 0;
  for (; leading > 0 && start < end; leading--) start += widthAt(text, start);
  if (end < trailing) return [start, end];
  for (; trailing > 0 && start < end; trailing--) end -= widthAt(text, end - 2);
  return [start, end];
}
