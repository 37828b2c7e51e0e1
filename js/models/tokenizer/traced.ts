// Text that remembers where each of its characters came from, by the rules of the original tokenizers.

/** A start and an end in the caller's string, in code units. */
export type Span = [start: number, end: number];

export interface Traced {
  text: string;
  /** One for each code unit of `text`. Where no offsets are wanted there are none, and no step spends time on them. */
  origins?: Span[];
}

/** A new character, and how many of the old ones it uses up. One that uses none has the origin of the last used. */
export type Edit = [character: string, used: number];

export function traced(text: string): Traced {
  const origins: Span[] = [];
  for (const { length } of text) repeat(origins, [origins.length, origins.length + length], length);
  return { text, origins };
}

function repeat(origins: Span[], origin: Span, times: number): void {
  while (times-- > 0) origins.push(origin);
}

/** The code units of the character at `index`. */
export const widthAt = (text: string, index: number): number => (text.codePointAt(index)! > 0xffff ? 2 : 1);

const originBefore = (origins: Span[], index: number): Span => origins[index - 1] ?? [origins[0][0], origins[0][0]];

export const slice = ({ text, origins }: Traced, start: number, end?: number): Traced => ({
  text: text.slice(start, end),
  origins: origins?.slice(start, end),
});

export const spanOf = (origins: Span[], start = 0, end = origins.length): Span => [
  origins[start][0],
  origins[end - 1][1],
];

/** What is put in has the origin of the match's last character. `pattern` is global. */
export function replace(source: Traced, pattern: RegExp, by: (match: string) => string): Traced {
  const { text, origins: old } = source;
  if (!old?.length) return { text: text && text.replace(pattern, by), origins: old };
  const origins: Span[] = [];
  let [result, done] = ['', 0];
  for (const { 0: match, index } of text.matchAll(pattern)) {
    const replacement = by(match);
    result += text.slice(done, index) + replacement;
    while (done < index) origins.push(old[done++]);
    done += match.length;
    repeat(origins, originBefore(old, done), replacement.length);
  }
  return { text: result + text.slice(done), origins: origins.concat(old.slice(done)) };
}

/** `convert` must treat each character alone. */
export const mapCharacters = (source: Traced, convert: (text: string) => string): Traced =>
  source.origins ? replace(source, /[^]/gu, convert) : { text: convert(source.text) };

/** The prefix has the origin of the first character. An empty text stays empty. */
export function prepend(prefix: string, { text, origins }: Traced): Traced {
  if (!text) return { text, origins };
  return { text: prefix + text, origins: origins && Array<Span>(prefix.length).fill(origins[0]).concat(origins) };
}

/** Gives `text`, which `edits` spell and relate to the source. */
export function rewrite(source: Traced, text: string, edits: () => Edit[]): Traced {
  const old = source.origins;
  if (!old || text === source.text) return { text, origins: old };
  const origins: Span[] = [];
  let done = 0;
  for (const [character, used] of edits()) {
    repeat(origins, (used > 0 && old[done]) || originBefore(old, Math.min(done, old.length)), character.length);
    for (let count = 0; count < used; count++) done += widthAt(source.text, done);
  }
  return { text, origins };
}

/** Unicode's normalization. Of the parts of a character that is taken apart, the first one uses it up. */
export function normalizeUnicode(source: Traced, form: string): Traced {
  const text = source.text.normalize(form);
  return rewrite(source, text, () => {
    // Marks may change places, but equal ones keep their order.
    const uses = new Map<string, number[]>();
    for (const character of [...source.text].reverse()) {
      const parts = [...character.normalize(form.replace('C', 'D'))];
      for (let at = parts.length - 1; at >= 0; at--) {
        if (!uses.has(parts[at])) uses.set(parts[at], []);
        uses.get(parts[at])!.push(Number(at === 0));
      }
    }
    return Array.from(text, (character) => [
      character,
      [...character.normalize('NFD')].reduce((used, part) => used + uses.get(part)!.pop()!, 0),
    ]);
  });
}
