/** Model-made, and none of the outlines that the network trains on. Points are percentages of the pad. */
const DRAWINGS = {
  'an open 4': [4, '30,15 27,52 75,50 / 62,14 63,88'],
  'a square open 4': [4, '25,20 25,50 70,50 / 70,20 70,85'],
  'a closed 4': [4, '58,90 60,12 20,62 82,60'],
  'a 1 with a flag and a foot': [1, '34,30 52,14 52,85 / 30,85 74,85'],
  'a 1 with a foot': [1, '50,15 50,85 / 32,85 68,85'],
  'a 1 with a long flag': [1, '25,50 60,12 58,88'],
  'a slanted 1': [1, '68,15 38,85'],
  'a crossed 7': [7, '25,15 75,15 42,88 / 35,52 78,52'],
  'a small 7 in a corner': [7, '80,76 92,77 85,95'],
  'a 2': [2, '28,30 42,14 62,16 70,34 52,60 26,85 76,84'],
  'a thin 3': [3, '44,18 54,14 58,30 48,48 59,62 56,82 43,86'],
  'a slanted 9': [9, '76,20 60,13 43,25 42,42 58,44 75,22 48,88'],
};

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
    const misread = [];
    for (const [style, [digit, path]] of Object.entries(DRAWINGS)) {
      await draw(...path.split(' / ').map((stroke) => stroke.split(' ').map((point) => point.split(',').map(Number))));
      await panel.find('.odds[aria-busy="false"]').waitFor();
      if ((await panel.text('.verdict')) !== `It reads ${digit}`) misread.push(style);
    }
    expect(misread).toEqual([]);
    await panel.click('Clear');
    await panel.click('Try a sample');
    await verdict(/It reads \d/);
  });
};
