module.exports = (visit) => {
  test('the classifier trains, and reads what is drawn', async () => {
    const panel = await visit('training');
    async function draw(...strokes) {
      await panel.click('Clear');
      await panel.find('.pad').scrollIntoViewIfNeeded();
      const { x, y, width } = await panel.find('.pad').boundingBox();
      for (const stroke of strokes) {
        for (const [at, [across, down]] of stroke.entries()) {
          await panel.page.mouse.move(x + (across * width) / 100, y + (down * width) / 100);
          if (at === 0) await panel.page.mouse.down();
        }
        await panel.page.mouse.up();
      }
    }
    const verdict = (words) => panel.find('.verdict').getByText(words).waitFor();
    const ring = Array.from({ length: 13 }, (_, at) => [30 + 12 * Math.sin(at / 1.9), 35 - 20 * Math.cos(at / 1.9)]);
    await draw(ring);
    await verdict('Train it first');

    await panel.press('Train');
    expect(parseFloat(await panel.text('.accuracy'))).toBeGreaterThan(95);
    expect((await panel.find('polyline').getAttribute('points')).split(' ')).toHaveLength(
      parseInt(await panel.text('.epoch')),
    );
    await verdict('It reads 0');
    await draw([[25, 15], [75, 15], [42, 88]], [[35, 52], [78, 52]]); // prettier-ignore
    await verdict('It reads 7');
    await panel.click('Clear');
    await panel.click('Try a sample');
    await verdict(/It reads \d/);
  });
};
