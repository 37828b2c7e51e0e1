const { AutoTokenizer } = require('fourlane/models');
const { demoModule } = require('./support');

jest.setTimeout(600_000);
const { foreignTextTest, isKnownInScraps } = demoModule('tasks/vocabulary.ts');

// Model-made sentences.
const ENGLISH = ['Gargling with salt water eases pain when you swallow.', 'Am I a cat?', 'x = 3', '2024', 'OK'];
const OTHERS = [
  '😀🚗',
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

test('and which texts in Latin letters an English model knows only in scraps', async () => {
  const tokenizer = await AutoTokenizer.load('sentence-transformers/all-MiniLM-L6-v2');
  const english = [...ENGLISH, 'The tokenizer quantizes each matrix when the model loads, and frees the tensors.'];
  const others = [
    'Der Zug fährt um neun Uhr ab. Honig hilft gegen Halsschmerzen. Der Hund bellt laut.',
    'El agua tibia con miel alivia la tos. Los tomates necesitan seis horas de sol.',
    'L’eau chaude avec du miel apaise la toux. Les tomates ont besoin de six heures de soleil.',
    'Ciepła woda z miodem łagodzi kaszel. Pociąg odjeżdża wieczorem.',
  ];
  expect([...english, ...others].filter((text) => isKnownInScraps(tokenizer, text))).toEqual(others);
});
