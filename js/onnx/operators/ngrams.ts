// Counts the runs of tokens that a vocabulary lists.
import { ShapeError, Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { type Attributes, choice, int, numbers, operator, type Operators, required } from './operator.js';

const SETTINGS = {
  mode: required(choice('TF', 'IDF', 'TFIDF')),
  min_gram_length: required(int()),
  max_gram_length: required(int()),
  max_skip_count: required(int()),
  ngram_counts: required(numbers()),
  ngram_indexes: required(numbers()),
  pool_int64s: required(numbers()),
  weights: numbers(),
};
type Vocabulary = Attributes<typeof SETTINGS>;

/** From each n-gram's tokens, joined, to its column. */
function columnsOf({ ngram_counts: starts, ngram_indexes, pool_int64s: pool }: Vocabulary): Map<string, number> {
  const columns = new Map<string, number>();
  let place = 0;
  starts.forEach((start, level) => {
    const end = starts[level + 1] ?? pool.length;
    for (let at = start; at + level < end; at += level + 1) {
      columns.set(pool.slice(at, at + level + 1).join(), ngram_indexes[place++]);
    }
  });
  return columns;
}

/** Calls `found` with each run of `tokens` that may count, joined. */
function forEachGram(tokens: Float64Array, vocabulary: Vocabulary, found: (gram: string) => void): void {
  const longest = Math.min(vocabulary.max_gram_length, vocabulary.ngram_counts.length);
  for (let step = 1; step <= Math.min(vocabulary.max_skip_count + 1, tokens.length); step++) {
    // A lone token is the same at every step, and counts once.
    const shortest = Math.max(vocabulary.min_gram_length, step > 1 ? 2 : 1);
    for (let start = 0; start < tokens.length; start++) {
      const gram: number[] = [];
      for (let at = start; at < tokens.length && gram.length < longest; at += step) {
        if (gram.push(tokens[at]) >= shortest) found(gram.join());
      }
    }
  }
}

function faultOf({ ngram_counts: starts, ngram_indexes, pool_int64s: pool, weights }: Vocabulary) {
  const sizes = starts.map((start, level) => ((starts[level + 1] ?? pool.length) - start) / (level + 1));
  const fits = [...starts, ...sizes, ...ngram_indexes].every((each) => Number.isInteger(each) && each >= 0);
  if (!fits || sizes.reduce((a, b) => a + b, 0) !== ngram_indexes.length) return 'with counts that do not fit its pool';
  if (weights && weights.length !== ngram_indexes.length) return 'without one weight for each n-gram';
  return !pool.every(Number.isSafeInteger) && 'with tokens beyond 2^53';
}

export const NGRAMS: Operators = {
  TfIdfVectorizer: operator({
    since: 9,
    inputs: ['tensor'],
    attributes: SETTINGS,
    refuse: faultOf,
    run([x], vocabulary) {
      if (x.ndim > 2) throw new ShapeError(`${show(x.shape)} must have 1 or 2 axes`);
      const { mode, weights, ngram_indexes } = vocabulary;
      const width = ngram_indexes.reduce((most, column) => Math.max(most, column + 1), 0);
      const [rows, length] = x.ndim === 2 ? x.shape : [1, x.size];
      const tokens = x.toTypedArray('float64');
      const columns = columnsOf(vocabulary);
      const counts = Tensor.zeros([...x.shape.slice(0, -1), width]);
      counts.withData((values: Float32Array) => {
        for (let row = 0; row < rows; row++) {
          forEachGram(tokens.subarray(row * length, (row + 1) * length), vocabulary, (gram) => {
            if (columns.has(gram)) values[row * width + columns.get(gram)!]++;
          });
        }
      });
      const counted = mode === 'IDF' ? counts.minimum(1) : counts;
      if (mode === 'TF' || !weights) return counted;
      const byColumn = new Float32Array(width);
      ngram_indexes.forEach((column, place) => (byColumn[column] = weights[place]));
      return counted.mul(Tensor.from(byColumn));
    },
  }),
};
