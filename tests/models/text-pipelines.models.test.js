const { pipeline } = require('fourlane/models');
const { answers, entities, ranking, sentiment } = require('../fixtures/models/published-encoders.json');
const { expectResults } = require('./encoder-support');
const { withModel } = require('./support');

jest.setTimeout(600_000);
const [questions, contexts] = [0, 1].map((at) => answers.inputs.map((pair) => pair[at]));

test.each([
  ['text-classification', sentiment, [sentiment.inputs, { topK: 2 }]],
  ['text-ranking', ranking, ranking.inputs],
  ['token-classification', entities, [entities.inputs]],
  ['question-answering', answers, [questions, contexts]],
])("%s gives transformers' answers", (task, { id, results }, args) =>
  withModel(pipeline(task, id), async (run) => expectResults(await run(...args), results)),
);

test('a classifier keeps its answers in q8_0', () =>
  withModel(pipeline('text-ranking', ranking.id, { weights: 'q8_0' }), async (rank) => {
    const expected = ranking.results.map(({ index, score }) => ({ index, score: expect.closeTo(score, 0) }));
    expect(await rank(...ranking.inputs)).toEqual(expected);
  }));
