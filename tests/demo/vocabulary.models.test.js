const { AutoTokenizer } = require('fourlane/models');
const { demoModule } = require('./support');

jest.setTimeout(600_000);
const { foreignTextTest } = demoModule('tasks/vocabulary.ts');

// Model-made sentences.
const ENGLISH = ['Gargling with salt water eases pain when you swallow.', 'Am I a cat?', 'x = 3', '2024', 'OK'];
const OTHERS = [
  'Тёплая вода с мёдом и лимоном успокаивает кашель.',
  'что-нибудь от боли в горле',
  'น้ำอุ่นผสมน้ำผึ้งช่วยบรรเทาอาการไอ',
  '温水加蜂蜜和柠檬可以缓解咳嗽。',
  'はちみつとレモンを入れたお湯はせきを和らげます。',
  '꿀과 레몬을 넣은 따뜻한 물은 기침을 가라앉힙니다.',
  'Το ζεστό νερό με μέλι ανακουφίζει τον βήχα.',
  'الماء الدافئ مع العسل يخفف السعال',
  'शहद के साथ गरम पानी खांसी में आराम देता है',
];

test.each([
  ['sentence-transformers/all-MiniLM-L6-v2', OTHERS],
  ['sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2', []],
])('the demo tells which texts %s does not know', async (model, unknown) => {
  const isForeign = foreignTextTest(await AutoTokenizer.load(model));
  expect([...ENGLISH, ...OTHERS].filter(isForeign)).toEqual(unknown);
});
