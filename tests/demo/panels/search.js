const { bert } = require('../../fixtures/models/tiny.json');

module.exports = (visit) => {
  test("ranks a dropped file's lines as PyTorch's embeddings do", async () => {
    const panel = await visit('search');
    const width = bert.embeddings.length / bert.texts.length;
    const cosineToFirst = (row) =>
      bert.embeddings.slice(0, width).reduce((sum, value, at) => sum + value * bert.embeddings[row * width + at], 0);
    const expected = [0, 2, 4].sort((a, b) => cosineToFirst(b) - cosineToFirst(a));
    await panel.useModel('../models/bert');
    await panel.drop('lines.txt', [4, 2, 0].map((row) => bert.texts[row]).join('\r\n\n'));
    await panel.find('[name="query"]').fill(bert.texts[0]);
    await panel.press('Search');
    expect(await panel.texts('.matches p')).toEqual(expected.map((row) => bert.texts[row]));
    // The model has no token for the last text.
    const scores = expected.map((row) => (row === 4 ? '?' : cosineToFirst(row).toFixed(2)));
    expect(await panel.texts('.matches .meter')).toEqual(scores);

    await panel.find('textarea').fill('<b>the');
    await panel.press('Search');
    expect(await panel.texts('.matches p')).toEqual(['<b>the']);
  });

  test('a phrase at the end of a long line is found, and wrapped lines are joined', async () => {
    const panel = await visit('search');
    await panel.find('textarea').fill(`${'rivers carry silt '.repeat(170)}the dog slept`);
    await panel.press('Search');
    expect((await panel.texts('.matches p')).filter((passage) => passage.endsWith('the dog slept'))).toHaveLength(1);
    await panel.find('textarea').fill('the rivers the rivers the rivers the\ncat.');
    await panel.press('Search');
    expect(await panel.texts('.matches p')).toEqual(['the rivers the rivers the rivers the cat.']);
  });

  test('text that the model does not know gets no score, and the multilingual model is offered', async () => {
    const panel = await visit('search');
    await panel.find('textarea').fill('the cat\nแมวนอนหลับ');
    await panel.find('[name="query"]').fill('the cat');
    await panel.press('Search');
    expect(await panel.texts('.matches .meter')).toEqual(['1.00', '?']);
    expect(await panel.text('.foreign p')).toContain('most words of 1 of the 2 passages');
    await panel.press('Use the multilingual model (480 MB to download)');
    expect(await panel.text('summary')).toBe('Model: paraphrase-multilingual-MiniLM-L12-v2, kept in this browser');
    await panel.find('textarea').fill('the cat');
    await panel.press('Search');
    expect(await panel.find('.foreign').isVisible()).toBe(false);
  });

  test('only UTF-8 is read', async () => {
    const panel = await visit('search');
    await panel.drop('marked.txt', '\ufeffcafé');
    const others = { 'ansi.txt': Buffer.from('café au lait', 'latin1'), 'wide.txt': Buffer.from('tea', 'utf16le') };
    for (const [name, bytes] of Object.entries(others)) {
      await panel.drop(name, bytes);
      expect(await panel.text('.problem strong')).toBe(`${name} is not UTF-8 text`);
    }
    expect(await panel.find('textarea').inputValue()).toBe('café');
  });
};
