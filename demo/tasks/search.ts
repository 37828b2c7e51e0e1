import { F, scope, type Tensor } from 'fourlane';
import { Bert } from 'fourlane/models';
import { problem } from '../common/problem.js';
import type { Context } from '../common/protocol.js';
import { ModelSlot, type ModelRequest } from './model-slot.js';
import { passagesOf } from './passages.js';
import { foreignTextTest, isKnownInScraps } from './vocabulary.js';

export interface Query {
  model: ModelRequest;
  text: string;
  query: string;
}

interface Index {
  model: Bert;
  text: string;
  passages: string[];
  /** The passages that are mostly unknown to the model. */
  foreign: Set<string>;
  vectors: Tensor;
}

const BATCH = 16;
const MATCHES = 5;
/** In a longer passage, a short phrase counts for too little to be found. */
const PASSAGE_TOKENS = 64;

const slot = new ModelSlot((source, options) => Bert.load(source, options));
/** The embeddings of the last text, so that another query costs one sentence. */
let index: Index | undefined;

async function buildIndex(model: Bert, text: string, context: Context): Promise<Index> {
  const room = Math.min(PASSAGE_TOKENS, model.maxTokens);
  const isForeign = foreignTextTest(model.tokenizer);
  const [distinct, foreign] = [new Set<string>(), new Set<string>()];
  let seen = 0;
  context.progress({ label: 'Cutting the text into passages' });
  for (const passage of passagesOf(text, (piece) => model.tokenizer.encode(piece).length <= room)) {
    distinct.add(passage);
    if (isForeign(passage)) foreign.add(passage);
    if (++seen % 256 === 0) await context.breathe();
  }

  const passages = [...distinct];
  const batches: Tensor[] = [];
  try {
    for (let done = 0; done < passages.length; done += BATCH) {
      context.progress({ label: `Reading passage ${done + 1} of ${passages.length}`, share: done / passages.length });
      await context.breathe();
      batches.push(model.embed(passages.slice(done, done + BATCH)));
    }
    return { model, text, passages, foreign, vectors: F.cat(batches) };
  } finally {
    for (const batch of batches) batch.delete();
  }
}

/** A match has no score where the model could not read the passage or the query, since it would mean nothing. */
export function search({ model: request, text, query }: Query, context: Context) {
  if (!Intl.Segmenter) throw problem('This browser is too old for Search', 'It cannot split text into sentences.');
  return slot.use(request, context, async (model) => {
    const start = performance.now();
    if (index?.model !== model || index.text !== text) {
      const built = await buildIndex(model, text, context);
      index?.vectors.delete();
      index = built;
    }
    const { passages, foreign, vectors } = index;
    if (model.tokenizer.encode(query).length > model.maxTokens) {
      context.notice(`The model reads only the first ${model.maxTokens} tokens of what you are looking for.`);
    }
    const isQueryForeign = foreignTextTest(model.tokenizer)(query);
    const matches = scope(() => {
      const best = F.cosineSimilarity(vectors, model.embed([query])).topk(Math.min(MATCHES, passages.length));
      return (best.values.toArray() as number[]).map((score, rank) => {
        const passage = passages[best.indices.get(rank)];
        return { passage, score: isQueryForeign || foreign.has(passage) ? undefined : score };
      });
    });
    const doubts = { foreign: foreign.size, isQueryForeign, isInScraps: isKnownInScraps(model.tokenizer, text) };
    return { matches, searched: passages.length, ...doubts, ms: performance.now() - start };
  });
}
