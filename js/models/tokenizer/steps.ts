// Normalizers and pre-tokenizers. Those of @huggingface/tokenizers keep no offsets, and some give other tokens.
import { ByteLevelPreTokenizer, SplitPreTokenizer } from '@huggingface/tokenizers';
import { utf8 } from '../../support/bytes.js';
import { isRecord } from '../../support/values.js';
import { fixedCategory, SPACE, trimEnd, trimStart, WORD } from './characters.js';
import { precompiled } from './precompiled.js';
import { mapCharacters, normalizeUnicode, prepend, replace, slice, type Traced } from './traced.js';

/** A normalizer, a pre-tokenizer or a decoder, as a tokenizer.json has it. */
export type StepSettings = { type: string } & Record<string, unknown>;
export type Normalizer = (source: Traced) => Traced;
/** `isFirst` says that the text starts the input. */
export type PreTokenizer = (source: Traced, isFirst: boolean) => Traced[];

type Table<Step> = Record<string, (settings: StepSettings) => Step>;

/** A step, or the steps in it if it is a sequence. */
export function stepsOf(step: unknown): StepSettings[] {
  if (!isRecord(step)) return [];
  const inner = step.normalizers ?? step.pretokenizers ?? step.processors ?? step.decoders;
  return Array.isArray(inner) ? inner.flatMap(stepsOf) : [step as StepSettings];
}

const pattern = (source: string) => new RegExp(source, 'gu');

/** The original lowers each letter alone, so it never makes a final sigma. */
const lower: Normalizer = (source) => mapCharacters(source, (text) => text.replaceAll('Σ', 'σ').toLowerCase());
const unicodeForm =
  ({ type }: StepSettings): Normalizer =>
  (source) =>
    normalizeUnicode(source, type);

/** The library translates the original's dialect of regular expressions. */
const patternOf = ({ pattern }: StepSettings) => new SplitPreTokenizer({ pattern } as never).pattern as RegExp;

function replacer(settings: StepSettings): Normalizer {
  const from = patternOf(settings);
  return (source) => replace(source, from, () => settings.content as string);
}

function bertNormalizer({ clean_text, handle_chinese_chars, strip_accents, lowercase }: StepSettings): Normalizer {
  const [controls, ideographs, accents] = (['control', 'ideograph', 'accent'] as const).map((name) =>
    pattern(`[${fixedCategory(name)}]`),
  );
  const spaces = pattern(SPACE);
  return (text) => {
    if (clean_text)
      text = replace(
        replace(text, controls, () => ''),
        spaces,
        () => ' ',
      );
    if (handle_chinese_chars) text = replace(text, ideographs, (ideograph) => ` ${ideograph} `);
    if (strip_accents ?? lowercase) text = replace(normalizeUnicode(text, 'NFD'), accents, () => '');
    return lowercase ? lower(text) : text;
  };
}

const NORMALIZERS: Table<Normalizer> = {
  BertNormalizer: bertNormalizer,
  Lowercase: () => lower,
  NFC: unicodeForm,
  NFD: unicodeForm,
  NFKC: unicodeForm,
  NFKD: unicodeForm,
  Precompiled: (settings) => precompiled(settings.precompiled_charsmap as string | null),
  Prepend: (settings) => (source) => prepend(settings.prepend as string, source),
  Replace: replacer,
  Strip: (settings) => (source) => {
    const rest = settings.strip_left ? slice(source, source.text.length - trimStart(source.text).length) : source;
    return settings.strip_right ? slice(rest, 0, trimEnd(rest.text).length) : rest;
  },
  StripAccents: () => (source) => replace(source, /\p{M}/gu, () => ''),
};

/** For each behavior of a split, whether a part joins the one before it, given which of the two are delimiters. */
const JOINS: Record<string, (previous: boolean, current: boolean) => boolean> = {
  Isolated: () => false,
  Removed: () => false,
  Contiguous: (previous, current) => previous === current,
  MergedWithPrevious: (previous, current) => current && !previous,
  MergedWithNext: (previous, current) => previous && !current,
};

/** With `invert`, the delimiters are what lies between the matches. */
function split(delimiter: RegExp, behavior = 'Isolated', invert = false): (source: Traced) => Traced[] {
  if (!Object.hasOwn(JOINS, behavior)) throw new Error(`unknown behavior of a split: ${behavior}`);
  return (source) => {
    const { text } = source;
    const words: [start: number, end: number][] = [];
    let [done, previous] = [0, false];
    const takeUpTo = (end: number, isDelimiter: boolean) => {
      if (words.length > 0 && JOINS[behavior](previous, isDelimiter)) words[words.length - 1][1] = end;
      else if (!isDelimiter || behavior !== 'Removed') words.push([done, end]);
      [done, previous] = [end, isDelimiter];
    };
    for (const { 0: match, index } of text.matchAll(delimiter)) {
      if (index > done) takeUpTo(index, invert);
      takeUpTo(index + match.length, !invert);
    }
    if (done < text.length) takeUpTo(text.length, invert);
    return words.filter(([start, end]) => start < end).map(([start, end]) => slice(source, start, end));
  };
}

const matches = (source: string) => split(pattern(source), 'Removed', true);

function byteLevel(settings: StepSettings): PreTokenizer {
  const symbols = new ByteLevelPreTokenizer(settings as never).byte_encoder;
  const other = String.raw`[^${SPACE}\p{L}\p{N}]`;
  const atWords = matches(
    String.raw`'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?${other}+|${SPACE}+(?![^${SPACE}])|${SPACE}+`,
  );
  const symbolsOf = (run: string) => Array.from(utf8(run), (byte) => symbols[byte]).join('');
  // Printable ASCII stands for itself.
  const toSymbols = (word: Traced) =>
    replace(word, /[^!-~]/gu, (character) => (character === ' ' ? 'Ġ' : symbolsOf(character)));
  return (source) => {
    const whole = settings.add_prefix_space && !source.text.startsWith(' ') ? prepend(' ', source) : source;
    return (settings.use_regex === false ? [whole] : atWords(whole)).map(toSymbols);
  };
}

export const prependScheme = (settings: StepSettings) =>
  settings.add_prefix_space === false ? 'never' : (settings.prepend_scheme ?? 'always');

function metaspace(settings: StepSettings): PreTokenizer {
  const mark = settings.replacement as string;
  const scheme = prependScheme(settings);
  const atMarks = split(pattern(`\\u{${mark.codePointAt(0)!.toString(16)}}`), 'MergedWithNext');
  return (source, isFirst) => {
    const marked = replace(source, / /g, () => mark);
    const prepends = !marked.text.startsWith(mark) && (scheme === 'always' || (scheme === 'first' && isFirst));
    const whole = prepends ? prepend(mark, marked) : marked;
    return settings.split === false ? [whole] : atMarks(whole);
  };
}

const PRE_TOKENIZERS: Table<PreTokenizer> = {
  BertPreTokenizer() {
    const punctuation = fixedCategory('punctuation');
    return matches(`[^${SPACE}${punctuation}]+|[${punctuation}]`);
  },
  ByteLevel: byteLevel,
  Digits: (settings) => split(/\p{N}/gu, settings.individual_digits ? 'Isolated' : 'Contiguous'),
  FixedLength: (settings) => matches(`[^]{1,${settings.length}}`),
  Metaspace: metaspace,
  Punctuation: (settings) => split(pattern(`[${fixedCategory('punctuation')}]`), settings.behavior as string),
  Replace(settings) {
    const step = replacer(settings);
    return (source) => [step(source)];
  },
  Split: (settings) => split(patternOf(settings), settings.behavior as string, Boolean(settings.invert)),
  Whitespace: () => matches(`[${WORD}]+|[^${WORD}${SPACE}]+`),
  WhitespaceSplit: () => matches(`[^${SPACE}]+`),
};

function build<Step>(table: Table<Step>, kind: string, settings: unknown): Step[] {
  return stepsOf(settings).map((step) => {
    if (!Object.hasOwn(table, step.type)) throw new Error(`unknown type of ${kind}: ${step.type}`);
    return table[step.type](step);
  });
}

export function normalizer(settings: unknown): Normalizer {
  const steps = build(NORMALIZERS, 'normalizer', settings);
  return (source) => steps.reduce((result, step) => step(result), source);
}

export function preTokenizer(settings: unknown): PreTokenizer {
  const steps = build(PRE_TOKENIZERS, 'pre-tokenizer', settings);
  return (source, isFirst) =>
    steps.reduce((words, step) => words.flatMap((word, at) => step(word, isFirst && at === 0)), [source]);
}
