const { demoModule } = require('./support');

const { passagesOf } = demoModule('tasks/passages.ts');
const cut = (text, mostWords = 40) => [...passagesOf(text, (passage) => passage.split(' ').length <= mostWords)];

const PROSE =
  'The ferry from the northern pier was late again, and Marta waited under the clock with two suitcases and a ' +
  'letter for Doctor Lindqvist that she had promised not to read.';
const wrap = (text, width, end) => text.replace(new RegExp(`(.{1,${width}})( |$)`, 'g'), `$1${end}`);

test.each([
  [40, '\n'],
  [60, '\r\n'],
  [72, ' \n  '],
  [80, '\r'],
])('lines wrapped at %i with %j are joined', (width, end) => {
  expect(cut(`A title\n\n${wrap(PROSE, width, end)}`)).toEqual(['A title', PROSE]);
});

test('so are wrapped lines with no full stop, and Chinese ones', () => {
  expect(cut(wrap(PROSE.slice(0, -1), 72, '\n'))).toEqual([PROSE.slice(0, -1)]);
  const lines = ['今天早上渡轮又晚点了她提着两只箱子站在', '大钟下面等了很久。'];
  expect(cut(lines.join('\n'))).toEqual([lines.join('')]);
});

test.each([
  ['short notes', ['buy milk', 'fix the roof', 'call the bank.']],
  ['sentences', ['The night train leaves at a quarter past nine.', 'Tomatoes need six hours of sun and water.']],
  ['headlines', ['Council votes to close the old harbour bridge', 'Rain is expected over the hills by Tuesday']],
  ['marked items', ['- a long first item that fills the whole of its line', '- another one, which has an end.']],
  ['Thai lines', ['น้ำอุ่นผสมน้ำผึ้งและมะนาวช่วยบรรเทาอาการไอ', 'รถไฟกลางคืนไปเชียงใหม่ออกเวลาสามทุ่มตรง']],
])('%s stay apart', (_, lines) => expect(cut(lines.join('\n'))).toEqual(lines));

test('a line that does not fit is cut into sentences', () => {
  expect(cut('It costs 3.50 euros. Is that much? 是的。不是。', 4)).toEqual([
    'It costs 3.50 euros.',
    'Is that much?',
    '是的。',
    '不是。',
  ]);
});

test('every short phrase of an endless sentence is whole in a passage that fits', () => {
  const words = Array.from({ length: 700 }, (_, at) => `w${at}`);
  const passages = cut(words.join(' '), 20);
  expect(Math.max(...passages.map((passage) => passage.split(' ').length))).toBe(20);
  const phrases = words.slice(3).map((_, at) => words.slice(at, at + 4).join(' '));
  expect(phrases.filter((phrase) => !passages.some((passage) => passage.includes(phrase)))).toEqual([]);
});

test('an endless word is cut between characters, with nothing lost', () => {
  const word = 'a𝒷é'.repeat(500);
  const passages = cut(word);
  expect(passages.join('')).toBe(word);
  expect(passages.filter((passage) => passage.length > 300 || !passage.isWellFormed())).toEqual([]);
});
