const { bert } = require('../../fixtures/models/tiny.json');
const { MARKUP } = require('../support');

module.exports = (visit) => {
  test("ranks a dropped file's lines as PyTorch's embeddings do", async () => {
    const panel = await visit('search');
    const width = bert.embeddings.length / bert.texts.length;
    const cosineToFirst = (row) =>
      bert.embeddings.slice(0, width).reduce((sum, value, at) => sum + value * bert.embeddings[row * width + at], 0);
    const expected = [0, 2, 4].sort((a, b) => cosineToFirst(b) - cosineToFirst(a));
    await panel.useModel('bert');
    await panel.drop('lines.txt', [4, 2, 0].map((row) => bert.texts[row]).join('\r\n\n'));
    await panel.find('[name="query"]').fill(bert.texts[0]);
    await panel.press('Search');
    expect(await panel.texts('.matches p')).toEqual(expected.map((row) => bert.texts[row]));
    expect(await panel.texts('.matches .meter')).toEqual(expected.map((row) => cosineToFirst(row).toFixed(2)));

    await panel.find('textarea').fill(MARKUP);
    await panel.press('Search');
    expect(await panel.texts('.matches p')).toEqual([MARKUP]);
    await panel.drop('photo.png', [137, 80, 0, 0]);
    expect(await panel.text('.problem')).toContain('photo.png is not plain text');
  });

  test('a download can be cancelled, and tried again after it fails', async () => {
    let answer = (response) => response.writeHead(200, { 'Content-Length': 80_000 }).write(Buffer.alloc(4)) || true;
    const panel = await visit('search', {
      intercept: ({ url }, response) => url.endsWith('.safetensors') && answer(response),
    });
    await panel.useModel('bert');
    await panel.click('Search');
    await panel.find('progress').waitFor();
    await panel.press('Cancel');
    expect(await panel.text('[role="status"]')).toBe('Cancelled.');

    answer = (response) => response.writeHead(503).end();
    await panel.press('Search');
    expect(await panel.text('.problem')).toMatch(/^IOError.*503/);
    answer = () => false;
    await panel.press('Try again');
    expect(await panel.find('.matches li').count()).toBe(5);
  });
};
