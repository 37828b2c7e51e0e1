const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { CsrTensor, scope, Tensor } = require('fourlane');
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
    expect(await panel.texts('.stats dd')).toEqual(['0', '≈1.732']);
    const titles = await panel.find('.bins span').evaluateAll((bins) => bins.map(({ title }) => title));
    expect([titles[0], titles[1], titles.at(-1)]).toEqual(['3 values', '0 values', '1 value']);
    expect(await panel.text('.histogram')).toContain('NaN or infinite: 1 value');
  });

  test('gives the stored type and size, and true statistics', async () => {
    const panel = await visit('files');
    async function pick(name) {
      await panel.press(name);
      return panel.texts(':is(.stats dd, .ends span)');
    }
    const header = "{'descr': '<u2', 'fortran_order': False, 'shape': (4,), }".padEnd(117) + '\n';
    const years = Buffer.from(Uint16Array.of(2021, 2022, 2023, 2024).buffer);
    await panel.drop('years.npy', Buffer.concat([Buffer.from(`\x93NUMPY\x01\0\x76\0${header}`, 'latin1'), years]));
    expect(await panel.texts('tbody td')).toEqual(['array', '[4]', 'uint16', '8 B']);
    expect(await pick('array')).toEqual(['2022.5', '≈1.118', '2021', '2024']);

    const tensors = scope(() => ({
      wide: Tensor.from([2n ** 62n + 1n, 2n ** 62n + 2n]),
      huge: Tensor.from([1e308, 1e308], { dtype: 'float64' }),
      close: Tensor.from(
        [0, 16, 48].map((more) => 1e17 + more),
        { dtype: 'float64' },
      ),
      halfway: Tensor.from([2 ** 52 + 1, 2 ** 52 + 2], { dtype: 'float64' }),
      tenths: Tensor.from([0.1, 0.1, 0.1], { dtype: 'float64' }),
      sparse: CsrTensor.fromDense(Tensor.from([[8, 0], [0, 0]])), // prettier-ignore
    }));
    const bytes = await encode(tensors).finally(() => Object.values(tensors).forEach((tensor) => tensor.delete()));
    await panel.drop('odd.safetensors', bytes);
    expect(await pick('wide')).toEqual(['4611686018427387905.5', '0.5', '4611686018427387905', '4611686018427387906']);
    expect(await pick('huge')).toEqual(['1e+308', '0', '1e+308', '1e+308']);
    expect(await pick('tenths')).toEqual(['0.1', '0', '0.1', '0.1']);
    // The root of 3584 / 9.
    expect((await pick('close'))[1]).toBe('≈19.96');
    expect((await pick('halfway')).slice(0, 2)).toEqual(['≈4503599627370498', '0.5']);
    expect(await pick('sparse')).toEqual(['2', '≈3.464', '0', '8']);
    expect(await panel.texts('tbody td')).toContain('sparse float32');
    expect(await panel.text('.histogram')).toContain('it stores 1 value. The figures count its 3 zeros too.');
  });

  test('opens quantized, sparse and sample files, and explains one that it cannot', async () => {
    const panel = await visit('files');
    for (const file of ['models/llama-q4_0.gguf', 'io/scipy-csr.npz']) {
      await panel.find('[type="file"]').setInputFiles(join(FIXTURES, file));
      await panel.idle();
      await panel
        .find('tbody tr')
        .filter({ hasText: /Q4_0|array/ })
        .first()
        .getByRole('button')
        .click();
      await panel.find('.bins').waitFor();
    }
    await panel.drop('model.pt', readFileSync(join(FIXTURES, 'io/checkpoint.pt')));
    expect(await panel.text('.problem')).toMatch(/^This file cannot be listed.*safetensors in Python\.$/s);
    await panel.press('Try a sample');
    await panel.find('.filter').fill('NORM');
    expect(await panel.texts('tbody button')).toEqual(['norm.running_var']);
  });
};
