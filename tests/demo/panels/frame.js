module.exports = (visit) => {
  test("nothing is wider than a phone's screen", async () => {
    const panel = await visit('sparsity', { viewport: { width: 340, height: 700 } });
    await panel.idle();
    const overflowing = await panel.page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll('.card, .card > *')]
        .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
        .map(({ className }) => className),
    );
    expect(overflowing).toEqual([]);
  });
};
