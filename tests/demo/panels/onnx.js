const { join } = require('node:path');
const { declare, graph, model, node } = require('../../onnx/support/build');
const { external, floats, scaling } = require('../../onnx/support/files');
const { FIXTURES, MARKUP } = require('../support');

module.exports = (visit) => {
  async function set(panel, kind, name, value) {
    await panel.find(`[data-kind="${kind}"][data-name="${name}"]`).fill(value);
    await panel.press('Run');
  }

  test('recovers from a script that is lost, runs the sample at any size, and charts its profile', async () => {
    let isBroken = true;
    const intercept = ({ url }, response) => isBroken && /onnx-.*\.js$/.test(url) && response.writeHead(503).end();
    const panel = await visit('onnx', { intercept });
    await panel.press('Try a sample');
    expect(await panel.text('.problem strong')).toBe('The page could not start computing');
    isBroken = false;
    await panel.press('Try a sample');
    expect(await panel.texts('.inputs strong')).toEqual(['input_ids', 'attention_mask']);
    expect(await panel.text('.results .glimpse')).toMatch(/^\[1, 16, \d+\]/);
    expect(await panel.text('.operators')).toMatch(/Softmax ×\d/);
    const shares = await panel.find('.times').first().locator('.meter').allTextContents();
    const total = shares.reduce((sum, share) => sum + (parseFloat(share) || 0), 0);
    expect(Math.abs(total - 100)).toBeLessThanOrEqual(shares.length / 2);

    await set(panel, 'sizes', 'sequence_length', '5');
    expect(await panel.text('.results .glimpse')).toMatch(/^\[1, 5, \d+\]/);
    await set(panel, 'sizes', 'batch_size', '-1');
    expect(await panel.text('.problem')).toContain('It takes a whole number');
    await set(panel, 'sizes', 'batch_size', '99999999999');
    expect(await panel.text('.problem')).toContain('They need more memory than there is.');

    await panel.find('[type="file"]').setInputFiles(join(FIXTURES, 'ort/decoder/onnx/model.onnx'));
    await panel.idle();
    const [, , positions, cache] = await panel.texts('.inputs .glimpse');
    expect([positions, cache]).toEqual(['[1, 16]: 0, 1, 2, …', '[1, 2, 0, 4]: empty']);
    expect(await panel.find('.times').count()).toBe(2);
  });

  test('asks for external data, and takes it afterwards or together with the model', async () => {
    const panel = await visit('onnx');
    const file = scaling(external('w', [2], { location: 'weights/w.bin' }));
    await panel.drop('scale.onnx', file);
    expect(await panel.text('.problem')).toContain('scale.onnx keeps weights in w.bin.');
    await panel.drop('w.bin', floats(2, 3));
    await panel.find('summary').click();
    await set(panel, 'fills', 'x', '10, 100');
    expect(await panel.text('.results .glimpse')).toBe('[1, 2]: 20, 300');

    const chosen = (name, buffer) => ({ name, buffer, mimeType: 'application/octet-stream' });
    await panel.find('[type="file"]').setInputFiles([chosen('w.bin', floats(4, 5)), chosen('scale.onnx', file)]);
    await panel.idle();
    await set(panel, 'fills', 'x', '2');
    expect(await panel.text('.results .glimpse')).toBe('[1, 2]: 8, 10');
    expect(await panel.texts('.operators li')).toEqual(['Mul ×1']);
  });

  test('explains what it cannot open or run, and keeps names as text', async () => {
    const panel = await visit('onnx');
    const graphOf = (op, ...inputs) =>
      model({
        nodes: [
          node(
            op,
            inputs.map(([name]) => name),
            [MARKUP],
          ),
        ],
        inputs: inputs.map(([name, shape]) => declare(name, 'float32', shape)),
        outputs: [declare(MARKUP)],
      });
    await panel.drop('odd.onnx', graphOf('Frobnicate', ['x', [1]]));
    expect(await panel.text('.problem')).toMatch(/^This model cannot be opened.*Frobnicate/s);
    await panel.drop('weights.gguf', Buffer.from('GGUF'.padEnd(80)));
    expect(await panel.text('.problem')).toContain('Drop it on the Files panel.');

    await panel.drop('sum.onnx', graphOf('Add', ['__proto__', ['']], ['b', [3]]));
    expect(await panel.text('.problem')).toContain('It does not run on these inputs');
    await set(panel, 'sizes', '__proto__[0]', '3');
    expect(await panel.text('.results strong')).toBe(MARKUP);
    expect(await panel.text('.results .glimpse')).toMatch(/^\[3\]/);
  });

  test('checks the values that are typed, and cancels a run that would take hours', async () => {
    const panel = await visit('onnx');
    const go = declare('go', 'bool');
    const inputs = [declare('turn', 'int64'), go, declare('state')];
    const body = {
      graph: graph({ nodes: [node('Neg', ['state'], ['next'])], inputs, outputs: [go, declare('next')] }),
    };
    const loop = model({
      nodes: [node('Loop', ['turns', '', 'x'], ['y'], { body })],
      inputs: [declare('turns', 'int64'), declare('x', 'float32', [2])],
      outputs: [declare('y')],
    });
    await panel.drop('loop.onnx', loop);
    await panel.find('summary').click();
    await set(panel, 'fills', 'x', '1, 2, 3');
    expect(await panel.text('.problem p')).toBe('3 are given for an input that holds 2 values.');
    await panel.find('[data-name="x"]').fill('1, 2');
    for (const turns of ['1.5', '9007199254740993', ',']) {
      await set(panel, 'fills', 'turns', turns);
      expect(await panel.text('.problem p')).toMatch(/^It takes whole numbers from/);
    }
    await panel.find('[data-kind="fills"][data-name="turns"]').fill('1e10');
    await panel.click('Run');
    await panel.press('Cancel');
    await set(panel, 'fills', 'turns', '3');
    expect(await panel.text('.results .glimpse')).toBe('[2]: -1, -2');
  });
};
