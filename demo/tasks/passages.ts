// Cuts a text into passages that a model reads whole.

/** Longer passages are tiring to read as a match, and blur what they say. */
const MOST_CHARACTERS = 300;
/** The widths at which editors and mail programs wrap lines. */
const WRAP = { least: 30, usual: 60, most: 160 };
const SENTENCE_END = /\p{Sentence_Terminal}[\p{Pe}\p{Pf}"']*$/u;
const LIST_MARK = /^([-*+•#>|]+|\d+[.)])\s/;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;
const NO_SPACE_AFTER = /(\p{L}-|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}，、])$/u;

const widthOf = (line: string) => line.length + (line.match(WIDE)?.length ?? 0);

/**
 * Joins the lines of a paragraph that were broken only because they were full. A list has lines without full stops
 * too, so the paragraph must look like prose: it has a sentence's end, or lines of a usual width that are all full.
 */
function unwrap(lines: string[]): string[] {
  const widths = lines.map(widthOf);
  const width = widths.reduce((most, next) => (next > WRAP.most ? most : Math.max(most, next)), WRAP.least);
  const isFull = (at: number) => widths[at] + 1 + /^\S{0,20}/.exec(lines[at + 1])![0].length > 0.9 * width;
  const goesOn = (at: number) => /^\p{Ll}/u.test(lines[at + 1]) && widths[at] >= WRAP.least;
  const isProse =
    lines.some((line) => SENTENCE_END.test(line)) ||
    (width >= WRAP.usual && lines.slice(1).every((_, at) => isFull(at)) && lines.slice(1).some((_, at) => goesOn(at)));
  const isBroken = (at: number) =>
    isProse &&
    widths[at] <= WRAP.most &&
    !SENTENCE_END.test(lines[at]) &&
    !LIST_MARK.test(lines[at + 1]) &&
    (isFull(at) || goesOn(at));
  const after = (at: number) =>
    at + 1 < lines.length && isBroken(at) ? (NO_SPACE_AFTER.test(lines[at]) ? '' : ' ') : '\n';
  return lines
    .map((line, at) => line + after(at))
    .join('')
    .trimEnd()
    .split('\n');
}

/** The last of `ends` for which `fits` holds, given that it holds up to some point. */
function lastFitting(ends: number[], fits: (end: number) => boolean): number | undefined {
  let [low, high] = [0, ends.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fits(ends[middle])) low = middle + 1;
    else high = middle;
  }
  return ends[low - 1];
}

/** Some engines copy the whole text for each segment, so a segmenter is given a part at a time. */
function* segmentsOf(text: string, segmenter: Intl.Segmenter): Generator<string> {
  for (let [start, size] = [0, MOST_CHARACTERS]; start < text.length;) {
    const [first, second] = segmenter.segment(text.slice(start, start + size));
    if (second || start + size >= text.length) {
      yield first.segment;
      [start, size] = [start + first.segment.length, MOST_CHARACTERS];
    } else size *= 2;
  }
}

/** A passage is a line; or a sentence, of a line that does not fit; or a stretch of a sentence that does not. */
export function* passagesOf(text: string, hasRoom: (passage: string) => boolean): Generator<string> {
  const [sentences, words, letters] = (['sentence', 'word', 'grapheme'] as const).map(
    (granularity) => new Intl.Segmenter(undefined, { granularity }),
  );
  const fits = (passage: string) => passage.length <= MOST_CHARACTERS && hasRoom(passage);

  /** They overlap by a quarter, so that a phrase on the border of two is whole in one. */
  function* stretchesOf(sentence: string): Generator<string> {
    let rest = sentence;
    while (!fits(rest)) {
      const head = rest.slice(0, MOST_CHARACTERS + 1);
      const breaks = (segmenter: Intl.Segmenter) => [...segmenter.segment(head)].slice(1).map(({ index }) => index);
      const fitsUpTo = (end: number) => fits(head.slice(0, end));
      const wordBreaks = breaks(words);
      const end = lastFitting(wordBreaks, fitsUpTo) ?? lastFitting(breaks(letters), fitsUpTo) ?? head.length;
      yield head.slice(0, end).trim();
      rest = rest.slice(wordBreaks.find((at) => at >= 0.75 * end && at < end) ?? end).trimStart();
    }
    if (rest) yield rest;
  }

  const lines = text.split(/\r\n|[\n\r\f\u2028\u2029]/).map((line) => line.trim());
  for (const paragraph of lines
    .join('\n')
    .trim()
    .split(/\n{2,}/)) {
    for (const line of unwrap(paragraph.split('\n'))) {
      if (fits(line)) yield line;
      else for (const sentence of segmentsOf(line, sentences)) yield* stretchesOf(sentence.trim());
    }
  }
}
