const { PHONE } = require('../support');

module.exports = (visit) => {
  test('without the isolation headers the site works on one thread, and says why', async () => {
    const panel = await visit('device', { isolated: false, viewport: PHONE });
    await panel.idle();
    expect(await panel.text('.build')).toMatch(/on 1 thread$/);
    expect(await panel.text('.reasons')).toContain('not cross-origin isolated.');
    expect((await panel.texts('.meter')).filter((figure) => Number(figure) > 0)).toHaveLength(8);

    await panel.click('Measure again');
    await panel.idle();
    expect(await panel.isInView('.speeds')).toBe(true);
  });
};
