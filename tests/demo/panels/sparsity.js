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
    expect((await prunedRow())[1]).toBe(0);
  });
};
