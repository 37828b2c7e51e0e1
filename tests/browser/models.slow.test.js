const { cpSync } = require('node:fs');
const { bert, llama } = require('../fixtures/models/tiny.json');
const { fixture } = require('../models/support');
const { expectClose } = require('../support');
const { browserApp } = require('./pages');

const app = browserApp();
const START = `
  const entry = (name) => import('/node_modules/fourlane/dist/web/' + name + '.js');
  const [io, { Bert, CausalLM, pipeline }] = await Promise.all(['io', 'models'].map(entry));
  await fourlane.ready();`;

beforeAll(() => {
  cpSync(fixture('bert'), app.path('tiny/bert/resolve/main'), { recursive: true });
  cpSync(fixture('vit'), app.path('vit'), { recursive: true });
  cpSync(fixture('llama'), app.path('llama'), { recursive: true });
  cpSync(fixture('../io/piped-deflated.npz'), app.path('arrays.npz'));
});

test('a model from the hub is kept by the Cache API, and loads again with no network', async () => {
  const { embeddings } = await app.visitScript(`${START}
    const load = () => Bert.load('tiny/bert', { endpoint: location.origin });
    (await load()).delete();
    globalThis.fetch = undefined;
    return { embeddings: (await load()).embed(${JSON.stringify(bert.texts)}).toArray() };`);
  expectClose(embeddings, bert.embeddings, { atol: 1e-5, shape: [5, 32] });
});

test("paths are the page's own, and text is generated", async () => {
  const result = await app.visitScript(`${START}
    const lm = await CausalLM.load('./llama');
    let text = '';
    for await (const piece of lm.generate(${JSON.stringify(llama.prompt)}, { maxTokens: 12 })) text += piece;
    const { tensors } = await io.load('arrays.npz');
    const refusal = await io.save('copy.npz', tensors).catch((error) => error.name);
    return { text, names: Object.keys(tensors), refusal };`);
  expect(result).toMatchObject({ text: llama.text, names: ['data', 'shape', 'labels'], refusal: 'IOError' });
});

test('a Blob, an <img> that is still loading and a canvas that moves on give what their pixels give', async () => {
  const { expected, results, refusal } = await app.visitScript(`${START}
    const classify = await pipeline('image-classification', './vit');
    const canvas = document.createElement('canvas');
    const context = canvas.getContext('2d');
    context.fillStyle = 'teal';
    context.fillRect(20, 10, 150, 90);
    const expected = await classify(context.getImageData(0, 0, canvas.width, canvas.height));
    const blob = await new Promise((resolve) => canvas.toBlob(resolve));
    const imageOf = (src) => Object.assign(new Image(), { src });
    const results = classify([imageOf(URL.createObjectURL(blob)), blob, canvas]);
    context.fillRect(0, 0, canvas.width, canvas.height);
    const refusal = await classify(imageOf('missing.png')).catch((error) => error.name);
    return { expected, results: await results, refusal };`);
  expect([results, refusal]).toEqual([[expected, expected, expected], 'ArgumentError']);
});
