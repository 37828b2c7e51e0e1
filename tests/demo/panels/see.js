const { PNG } = require('pngjs');
const references = require('../../fixtures/models/vision.json');
const { patternImage } = require('../../models/support');
const { PHONE } = require('../support');

function pngFile(alpha) {
  const { data, width, height } = patternImage(41, 30);
  return PNG.sync.write({ width, height, data: Buffer.from(data.map((value, at) => (at % 4 === 3 ? alpha : value))) });
}

module.exports = (visit) => {
  async function expectLabels(panel, model) {
    const { labels } = references[model];
    expect(await panel.texts('.labels p')).toEqual(labels.map(({ label }) => label));
    const shown = (await panel.texts('.labels .meter')).map(parseFloat);
    labels.forEach(({ score }, rank) => expect(shown[rank]).toBeCloseTo(100 * score, 0));
  }

  test("a picture that is dropped or pasted gets transformers' labels", async () => {
    const panel = await visit('see', { viewport: PHONE, permissions: ['clipboard-read', 'clipboard-write'] });
    await panel.useModel('tiny/resnet-basic');
    await panel.drop('pattern.png', pngFile(255));
    await expectLabels(panel, 'resnet-basic');
    expect(await panel.isInView('.labels')).toBe(true);

    await panel.useModel('tiny/vit');
    await panel.page.locator('h1').click();
    await panel.page.evaluate(
      (bytes) =>
        navigator.clipboard.write([
          new ClipboardItem({ 'image/png': new Blob([new Uint8Array(bytes)], { type: 'image/png' }) }),
        ]),
      [...pngFile(255)],
    );
    await panel.page.keyboard.press('ControlOrMeta+V');
    await panel.find('.labels li').nth(4).waitFor();
    await panel.idle();
    await expectLabels(panel, 'vit');
    expect(await panel.isInView('.labels')).toBe(true);
  });

  test('a clear picture lies on white, and what is no picture is refused', async () => {
    const panel = await visit('see');
    await panel.drop('clear.png', pngFile(0));
    const corner = await panel
      .find('canvas')
      .evaluate((canvas) => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data]);
    expect(corner).toEqual([255, 255, 255, 255]);
    expect(await panel.text('.question button.primary')).toBe('Download 103 MB');
    await panel.drop('notes.txt', 'no picture');
    expect(await panel.text('.problem strong')).toBe('notes.txt is not a picture that this browser can show');
    expect(panel.hub.requests).toEqual([]);
  });
};
