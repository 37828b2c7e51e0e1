const { PHONE, panelOf } = require('../support');

module.exports = (visit) => {
  test('the bar and the guide both lead to each panel, in the order of the page', async () => {
    const { page } = await visit('top');
    const targets = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map(({ hash, id }) => hash ?? `#${id}`));
    const panels = await targets('.group > section');
    expect(panels).toHaveLength(10);
    expect([await targets('nav a'), await targets('.guide a')]).toEqual([panels, panels]);
    await panelOf(page, 'playground').idle();
    expect(await page.evaluate(() => scrollY)).toBe(0);
  });

  test('on a phone, Cancel, the error and the results come into view', async () => {
    const panel = await visit('search', { viewport: PHONE });
    async function searchFromTheBottomEdge() {
      await panel.find('[name="query"]').focus();
      await panel.find('[name="query"]').evaluate((input) => input.scrollIntoView({ block: 'end' }));
      await panel.page.keyboard.press('Enter');
    }
    panel.hub.fault = () => true;
    await searchFromTheBottomEdge();
    await panel.find('progress').waitFor();
    expect(await panel.isInView('.activity > button')).toBe(true);
    await panel.press('Cancel');
    for (const [model, part] of [
      ['tiny/none', '.problem'],
      ['tiny/bert', '.matches li'],
    ]) {
      panel.hub.fault = () => false;
      await panel.useModel(model);
      await searchFromTheBottomEdge();
      await panel.idle();
      expect(await panel.isInView(part)).toBe(true);
    }
  });

  test('and so they do in the other panels', async () => {
    const { page } = await visit('top', { viewport: PHONE });
    const toBottomEdge = (part) => part.first().evaluate((found) => found.scrollIntoView({ block: 'end' }));
    for (const [id, name, outcome] of [
      ['playground', 'Run', '.cells'],
      ['playground', 'Errors', '.outputs .problem'],
      ['onnx', 'Try a sample', '.profile > *'],
      ['files', 'Try a sample', '.bins'],
      ['training', 'Train', '.activity > button'],
    ]) {
      const panel = panelOf(page, id);
      await toBottomEdge(page.locator(`#${id}`).getByRole('button', { name, exact: true }));
      await panel.click(name);
      await panel.find(outcome).first().waitFor();
      await (id === 'training' ? undefined : panel.idle());
      expect([id, name, await panel.isInView(outcome)]).toEqual([id, name, true]);
    }
    for (const id of ['onnx', 'files', 'listen', 'see']) {
      const panel = panelOf(page, id);
      await toBottomEdge(panel.find('.button'));
      await panel
        .find('[type="file"]')
        .setInputFiles({ name: 'x.onnx', mimeType: 'text/plain', buffer: Buffer.from('?') });
      await panel.find('.problem').waitFor();
      expect([id, await panel.isInView('.problem')]).toEqual([id, true]);
    }
  });

  test('a binary that hangs is said to, and Cancel gives a fresh start', async () => {
    let hangs = true;
    const hung = [];
    const intercept = ({ url }, response) => hangs && url.endsWith('.wasm') && hung.push(response);
    const panel = await visit('search', { intercept });
    await panel.click('Search');
    await panel.find('[role="status"]').getByText('taking long to arrive').waitFor();
    await panel.press('Cancel');
    hangs = false;
    // A browser may queue the new request behind the old one.
    for (const response of hung) response.destroy();
    await panel.press('Search');
    expect(await panel.find('.matches li').count()).toBe(5);
  });
};
