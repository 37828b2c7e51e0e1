module.exports = (visit) => {
  test('the slider prunes the matrix, by keyboard too', async () => {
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
  });

  test('every block size prunes the same matrix, and smaller blocks lose less of it', async () => {
    const panel = await visit('sparsity');
    const errors = [];
    await panel.find('[name="rows"]').selectOption('1');
    for (const side of ['4', '32']) {
      await panel.find('[name="side"]').selectOption(side);
      await panel.idle();
      errors.push((await panel.texts('tbody td:nth-child(3)')).map(parseFloat));
    }
    const [[, fine, ...quantized], [, coarse, ...quantizedAgain]] = errors;
    expect(quantizedAgain).toEqual(quantized);
    expect(fine).toBeLessThan(coarse);
  });
};
