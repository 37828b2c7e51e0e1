module.exports = (visit) => {
  test('without the isolation headers the site works on one thread, and says why', async () => {
    const panel = await visit('device', { isolated: false });
    await panel.idle();
    expect(await panel.text('.build')).toMatch(/on 1 thread$/);
    expect(await panel.text('.reasons')).toContain('not cross-origin isolated.');
    expect((await panel.texts('.meter')).filter((figure) => Number(figure) > 0)).toHaveLength(8);
  });
};
