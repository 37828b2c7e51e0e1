const { MARKUP } = require('../support');

module.exports = (visit) => {
  async function open(options) {
    const panel = await visit('playground', options);
    await panel.idle();
    return panel;
  }
  async function run(panel, code) {
    await panel.find('textarea').fill(code);
    await panel.find('textarea').press('Control+Enter');
    await panel.idle();
  }

  test('shows a table and a heat map at once, and fetches no model', async () => {
    const asked = [];
    const panel = await open({ intercept: ({ url }) => void asked.push(url) });
    expect(await panel.texts('.cells tr:first-child td')).toEqual(['0.09', '0.245', '0.665']);
    expect(await panel.find('canvas').count()).toBe(1);
    expect(await panel.text('.alive')).toBe('0 live tensors');
    expect(asked.filter((url) => !url.startsWith('/site/'))).toEqual([]);
    expect(new Set(asked.filter((url) => url.endsWith('.wasm'))).size).toBe(1);
  });

  test('runs every example, and counts what is left alive', async () => {
    const panel = await open();
    for (const example of ['Attention', 'Gradients', 'Ownership', 'Run']) {
      await panel.press(example);
      expect(await panel.find('.problem').isVisible()).toBe(false);
    }
    // Two were leaked, and the garbage collector may have found them already.
    const collected = Number(/(\d+) freed by the garbage/.exec(await panel.text('.held'))?.[1] ?? 0);
    expect(parseInt(await panel.text('.alive')) + collected).toBe(2);
    await panel.press('Reset');
    await panel.press('Errors');
    expect(await panel.text('.problem')).toMatch(/^ShapeErrormatmul: .*\[2, 3\] and \[4, 5\]/);
    expect(await panel.text('.alive')).toBe('0 live tensors');
  });

  test('shows any kind of value, and text as text', async () => {
    const panel = await open();
    await run(
      panel,
      `scope(() => {
        show(Tensor.from(9007199254740993n), '${MARKUP}');
        show(Tensor.arange(8).reshape(2, 2, 2));
        show(CsrTensor.fromDense(Tensor.eye(1)));
        show(Tensor.zeros([0, 3]));
        console.log('${MARKUP}', { a: [1] });
      });`,
    );
    expect(await panel.texts('.cells td')).toEqual(['9007199254740993', '0', '1', '2', '3', '1']);
    expect((await panel.texts('.outputs pre')).at(-1)).toBe(`${MARKUP} {"a":[1]}`);
    expect(await panel.find(':is(img, b)').count()).toBe(0);
    await run(panel, 'const = 1');
    expect(await panel.text('.problem strong')).toBe('SyntaxError');
  });

  test('ends an endless loop, and goes on working', async () => {
    const panel = await open();
    await panel.find('textarea').fill('for (;;);');
    await panel.click('Run');
    await panel.press('Cancel');
    await run(panel, 'show(Ops.add(2, 3))');
    expect(await panel.text('.outputs')).toBe('5');
  });

  test('explains a binary that is missing, and recovers', async () => {
    let isBroken = true;
    const panel = await open({
      intercept: ({ url }, response) => isBroken && url.endsWith('.wasm') && response.writeHead(404).end(),
    });
    expect(await panel.text('.problem')).toMatch(/^The page could not start computing/);
    isBroken = false;
    await panel.press('Run');
    expect(await panel.find('.tensor').count()).toBe(2);
  });
};
