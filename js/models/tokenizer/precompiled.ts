// SentencePiece's normalizer: a table of replacements that comes with the model.
import { dataViewOf, textOf, utf8 } from '../../support/bytes.js';
import { type Edit, rewrite, type Traced } from './traced.js';

/** Arabic and Syriac signs that belong to the character after them. */
const SIGNS = String.raw`[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2]`;
const MARKS = String.raw`[\p{Grapheme_Extend}\p{Mc}\p{Emoji_Modifier}\u200d\u0e33\u0eb3]`;
/** A character with its marks. It stands in for Unicode's grapheme, since only the shortest of those count here. */
const CLUSTER = String.raw`\r\n|${SIGNS}*(?:[^\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|${MARKS})${MARKS}*|${SIGNS}+|[^]`;
/** Longer clusters are replaced a character at a time. */
const LONGEST_CLUSTER_BYTES = 5;

/** `base64` holds the size of a double-array trie, its 32-bit units, and the replacements, each ended by a zero. */
export function precompiled(base64: string | null): (source: Traced) => Traced {
  if (!base64) return (text) => text;
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const view = dataViewOf(bytes);
  const trieBytes = view.getUint32(0, true);
  const replacements = bytes.subarray(4 + trieBytes);
  const unitAt = (index: number) => (4 * index < trieBytes ? view.getUint32(4 + 4 * index, true) : 0);
  const offsetOf = (unit: number) => (unit >>> 10) << ((unit & 0x200) >> 6);

  /** The replacement of the shortest key that `text` starts with. */
  function lookUp(text: string): string | undefined {
    const key = utf8(text);
    if (key.length > LONGEST_CLUSTER_BYTES) return undefined;
    let node = offsetOf(unitAt(0));
    for (const byte of key) {
      const unit = unitAt(node ^ byte);
      if (byte === 0 || (unit & 0x800000ff) !== byte) break;
      node ^= byte ^ offsetOf(unit);
      const isKey = unit & 0x100;
      if (!isKey) continue;
      const start = unitAt(node) & 0x7fffffff;
      return textOf(replacements.subarray(start, replacements.indexOf(0, start)));
    }
    return undefined;
  }

  const byCharacter = (cluster: string) => Array.from(cluster, (character) => lookUp(character) ?? character).join('');
  const clusters = new RegExp(CLUSTER, 'gu');

  /** New characters take the places of the old ones in turn, and the last one so far uses up those left over. */
  function editsOf(text: string): Edit[] {
    const edits: Edit[] = [];
    const parts = text.match(clusters)!.flatMap((cluster) => (lookUp(cluster) === undefined ? [...cluster] : cluster));
    for (const part of parts) {
      let left = [...part].length;
      for (const character of lookUp(part) ?? part) edits.push([character, Number(left-- > 0)]);
      if (left > 0 && edits.length > 0) edits.at(-1)![1] += left;
    }
    return edits;
  }

  return (source) => {
    const text = source.text.replace(clusters, (cluster) => lookUp(cluster) ?? byCharacter(cluster));
    return rewrite(source, text, () => editsOf(source.text));
  };
}
