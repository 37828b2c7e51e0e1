const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { scope, Tensor } = require('fourlane');
const { encode } = require('fourlane/io');
const { FIXTURES, MARKUP } = require('../support');

module.exports = (visit) => {
  test('lists a dropped file, and draws the histogram of a tensor', async () => {
    const values = scope(() => Tensor.from([-1, -1, -1, 3, NaN]));
    const bytes = await encode({ [MARKUP]: values }).finally(() => values.delete());
    const panel = await visit('files');
    await panel.drop('weights.bin', bytes);
    expect(await panel.texts('tbody td')).toEqual([MARKUP, '[5]', 'float32', '20 B']);
    await panel.press(MARKUP);
    expect(await panel.texts('.stats dd')).toEqual(['0', '1.73']);
    const titles = await panel.find('.bins span').evaluateAll((bins) => bins.map(({ title }) => title));
    expect([titles[0], titles[1], titles.at(-1)]).toEqual(['3 values', '0 values', '1 value']);
    expect(await panel.text('.histogram')).toContain('NaN or infinite: 1 value');
  });

  test('opens quantized, sparse and sample files, and explains one that it cannot', async () => {
    const panel = await visit('files');
    for (const file of ['models/llama-q4_0.gguf', 'io/scipy-csr.npz']) {
      await panel.find('[type="file"]').setInputFiles(join(FIXTURES, file));
      await panel.idle();
      await panel
        .find('tbody tr')
        .filter({ hasText: /q4_0|array/ })
        .first()
        .getByRole('button')
        .click();
      await panel.find('.bins').waitFor();
    }
    await panel.drop('model.pt', readFileSync(join(FIXTURES, 'io/checkpoint.pt')));
    expect(await panel.text('.problem')).toMatch(/^FormatError.*safetensors/s);
    await panel.press('Try a sample');
    await panel.find('.filter').fill('NORM');
    expect(await panel.texts('tbody button')).toEqual(['norm.running_var']);
  });
};
