// Searches the lines of a text file by meaning.
import { readFileSync } from 'node:fs';
import { F, scope } from 'fourlane';
import { Bert } from 'fourlane/models';
import { modelSource, runCommand, showProgress, UsageError, userPath } from '../command.mjs';

const USAGE = 'npm run search -- ["a query"] [a text file, one sentence a line] [--model id] [--weights q8_0|q4]';
const DEFAULTS = { model: 'sentence-transformers/all-MiniLM-L6-v2', weights: undefined };
const MATCHES = 5;

function readSentences(path) {
  const text = readFileSync(path, 'utf8');
  if (/[\0\ufffd]/.test(text)) throw new UsageError(`${path} is not UTF-8 text; save it as UTF-8.`);
  const sentences = text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
  if (sentences.length === 0) throw new UsageError(`${path} has no text.`);
  return sentences;
}

function bestMatches(bert, query, sentences) {
  return scope(() => {
    const scores = F.cosineSimilarity(bert.embed(sentences), bert.embed([query]));
    const { values, indices } = scores.topk(Math.min(MATCHES, sentences.length));
    return indices.toArray().map((index, rank) => ({ sentence: sentences[index], score: values.get(rank) }));
  });
}

await runCommand(
  USAGE,
  DEFAULTS,
  async ([query = 'What should I cook tonight?', file, ...rest], { model, weights }) => {
    if (rest.length > 0) throw new UsageError('Put a query of several words in quotes.');
    const sentences = readSentences(file ? userPath(file) : new URL('sentences.txt', import.meta.url));
    const bert = await Bert.load(modelSource(model), { weights, onProgress: showProgress });

    const start = performance.now();
    const matches = bestMatches(bert, query, sentences);
    const milliseconds = performance.now() - start;
    bert.delete();

    console.log(`Query: ${query}`);
    for (const { sentence, score } of matches) console.log(`${score.toFixed(3).padStart(7)}  ${sentence}`);
    console.log(`Searched ${sentences.length} sentences in ${milliseconds.toFixed(0)} ms.`);
  },
);
