const { PHONE } = require('../support');

module.exports = (visit) => {
  test('the slider prunes the matrix, by keyboard too, and Cancel leaves no stale figures', async () => {
    const panel = await visit('sparsity');
    const prunedRow = async () => (await panel.texts('tbody tr:nth-child(2) td')).map(parseFloat);
    await panel.idle();
    expect(await panel.texts('tbody th')).toEqual(['dense', 'pruned', 'q8_0', 'q4_0']);
    await panel.find('[name="sparsity"]').fill('75');
    await panel.idle();
    expect(await panel.text('.kept')).toBe('1,024 of 4,096 blocks kept');
    const [megabytes, error] = await prunedRow();
    expect(megabytes).toBeCloseTo(1.05, 1);
    expect(error).toBeGreaterThan(1);

    await panel.find('[name="sparsity"]').press('Home');
    await panel.idle();
    expect(await panel.text('.kept')).toBe('4,096 of 4,096 blocks kept');
    expect((await panel.texts('tbody tr:nth-child(2) td'))[1]).toMatch(/^(0\.0|<0\.1)%$/);

    // A measurement is too quick for a click from outside.
    await panel.find('[name="side"]').evaluate((select) => {
      select.value = '4';
      select.dispatchEvent(new Event('input', { bubbles: true }));
      select.form.querySelector('.activity > button').click();
    });
    expect(await panel.texts('tbody tr')).toEqual([]);
  });

  test('every block size prunes the same matrix, and the table comes into view on a phone', async () => {
    const panel = await visit('sparsity', { viewport: { ...PHONE, width: 340 } });
    const errors = [];
    await panel.find('[name="rows"]').evaluate((select) => select.scrollIntoView({ block: 'end' }));
    await panel.find('[name="rows"]').selectOption('1');
    for (const side of ['4', '32']) {
      await panel.find('[name="side"]').selectOption(side);
      await panel.idle();
      errors.push((await panel.texts('tbody td:nth-child(3)')).map(parseFloat));
    }
    const [[, fine, ...quantized], [, coarse, ...quantizedAgain]] = errors;
    expect(quantizedAgain).toEqual(quantized);
    expect(fine).toBeLessThan(coarse);
    expect(await panel.isInView('.forms')).toBe(true);

    const overflowing = await panel.page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll('.card, .card > *')]
        .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
        .map(({ className }) => className),
    );
    expect(overflowing).toEqual([]);
  });
};
