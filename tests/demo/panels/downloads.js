// What all the panels with a model share, tried on Search.
const isWeights = (file) => file.endsWith('.safetensors');

module.exports = (visit) => {
  test('a model is fetched only when asked for, and once', async () => {
    const panel = await visit('search');
    const summary = (words) => panel.find('summary').getByText(words).waitFor();
    await summary('91.3 MB to download');
    expect(panel.hub.requests).toEqual([]);
    await panel.press('Search');
    await panel.page.reload();
    await summary('kept in this browser');
    await panel.press('Search');
    expect(await panel.find('.matches li').count()).toBe(5);
    expect(panel.hub.downloads.filter(isWeights)).toHaveLength(1);
  });

  test("another model's size is asked of the server, and agreed to first", async () => {
    const panel = await visit('search');
    let headers = {};
    panel.hub.fault = (file, response, { method }) =>
      method === 'HEAD' && isWeights(file) && response.writeHead(200, headers).end();
    await panel.useModel('huggingface.co/tiny/bert/blob/main/model.safetensors?download=true');
    await panel.press('Search');
    expect(await panel.text('.question p')).toBe('The server does not say how large bert is.');
    await panel.press('Not now');
    headers = { 'Content-Length': 2.5e9 };
    await panel.press('Search');
    expect(panel.hub.downloads).toEqual([]);
    await panel.press('Download 2.50 GB');
    expect(await panel.find('.matches li').count()).toBe(5);
  });

  test('a download that hangs says so, and can be cancelled, and tried again after it fails', async () => {
    const panel = await visit('search');
    panel.hub.fault = (file, response) =>
      isWeights(file) && (response.writeHead(200, { 'Content-Length': 80_000 }).write(Buffer.alloc(4000)) || true);
    await panel.click('Search');
    await panel.find('[role="status"]').getByText('model.safetensors: 4 kB of 80 kB. Stalled').waitFor();
    await panel.press('Cancel');
    expect(await panel.text('[role="status"]')).toBe('Cancelled.');

    panel.hub.fault = (file, response) => isWeights(file) && response.writeHead(503).end();
    await panel.press('Search');
    expect(await panel.text('.problem p')).toBe('It answered with status 503. Try again in a while.');
    panel.hub.fault = () => false;
    await panel.press('Try again');
    expect(await panel.find('.matches li').count()).toBe(5);
  });

  test("what is wrong with a model is said in a visitor's words", async () => {
    const panel = await visit('search');
    for (const [source, heading] of [
      ['tiny/none', 'No such model'],
      ['../models/none', 'No such model'],
      ['http://', 'That is not a model’s name or address'],
      ['my model', 'That is not a model’s name or address'],
      ['', 'That is not a model’s name or address'],
      ['tiny/llama', 'This model cannot be used here'],
    ]) {
      await panel.useModel(source);
      await panel.press('Search');
      expect([source, await panel.text('.problem strong')]).toEqual([source, heading]);
      expect(await panel.text('.problem p')).not.toMatch(/[{}]|\.load|Error|URL/);
    }
    expect(await panel.text('.problem p')).toBe('It is a model of the kind “llama”, which this panel does not run.');
  });

  test('a model that the browser has no room for says so', async () => {
    const panel = await visit('search');
    const session = await panel.page.context().newCDPSession(panel.page);
    await session.send('Storage.overrideQuotaForOrigin', { origin: new URL(panel.page.url()).origin, quotaSize: 1 });
    await panel.press('Search');
    expect(await panel.find('.matches li').count()).toBe(5);
    expect(await panel.text('.activity .notice:first-child')).toContain('could not keep the model');
    expect(await panel.text('summary strong')).toBe('loaded');
  });
};
