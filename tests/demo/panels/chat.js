const { llama } = require('../../fixtures/models/tiny.json');
const { MARKUP, PHONE } = require('../support');

module.exports = (visit) => {
  async function open(model, options) {
    const panel = await visit('chat', options);
    await panel.useModel(model);
    await panel.find('[name="temperature"]').fill('0');
    await panel.find('[name="weights"]').selectOption('float32');
    await panel.find('[name="maxTokens"]').selectOption('16');
    return panel;
  }
  async function send(panel, text) {
    await panel.find('[name="prompt"]').fill(text);
    await panel.find('[name="prompt"]').press('Enter');
    await panel.idle();
  }
  const lastAnswer = (panel) => panel.find('.assistant p:first-child').last().textContent();
  const tokensHeld = async (panel) => Number(/fills (\d+) of 640/.exec(await panel.text('[role="status"]'))[1]);

  test("answers with PyTorch's greedy text, and keeps the history until a new chat", async () => {
    const panel = await open('tiny/llama');
    const [{ content }] = llama.chat;
    await send(panel, content);
    expect((await lastAnswer(panel)).slice(0, llama.answer.length)).toBe(llama.answer);
    expect(await panel.text('.ending')).toBe('Cut off at the limit of 16 tokens.');
    const oneTurn = await tokensHeld(panel);

    await panel.find('[name="weights"]').selectOption('q4');
    await send(panel, MARKUP);
    expect(await panel.texts('.user')).toEqual([content, MARKUP]);
    const twoTurns = await tokensHeld(panel);
    await panel.click('New chat');
    await send(panel, MARKUP);
    expect(await panel.texts('.user')).toEqual([MARKUP]);
    expect(twoTurns - (await tokensHeld(panel))).toBeGreaterThan(oneTurn / 2);

    await panel.find('[name="weights"]').selectOption('float32');
    await panel.find('[name="continues"]').check();
    await send(panel, llama.prompt);
    expect((await lastAnswer(panel)).slice(0, llama.text.length)).toBe(llama.text);
  });

  test('says that the model ended an answer, or that the context is full', async () => {
    const panel = await open('tiny/llama');
    const endWith = (ids) => (file, response) =>
      file === 'generation_config.json' && response.end(JSON.stringify({ eos_token_id: ids }));
    panel.hub.fault = endWith([...Array(349).keys()]);
    await send(panel, 'Hello');
    expect(await panel.text('.ending')).toBe('The model ended its answer.');

    await panel.useModel('../models/llama');
    await panel.find('[name="maxTokens"]').selectOption('1024');
    await send(panel, llama.chat[0].content);
    expect((await panel.texts('.ending')).at(-1)).toMatch(/^Cut off: the conversation fills all/);
    expect(await tokensHeld(panel)).toBe(640);
    await send(panel, 'And then? '.repeat(40));
    expect(await panel.text('.problem strong')).toBe('That is more than the model can read');
    expect(await panel.find('.user').count()).toBe(2);
    expect(await panel.find('[name="prompt"]').inputValue()).toBe('And then? '.repeat(40));
  });

  test('an answer that is cancelled stays, and the chat goes on, in view on a phone', async () => {
    const panel = await open('tiny/llama', { viewport: PHONE });
    await panel.find('[name="maxTokens"]').selectOption('256');
    // The tiny model is too quick for a click from outside.
    await panel.find('.log').evaluate((log) => {
      const observer = new MutationObserver(() => {
        if (!log.querySelector('.assistant p')?.textContent) return;
        observer.disconnect();
        document.querySelector('#chat .activity > button').click();
      });
      observer.observe(log, { childList: true, subtree: true });
    });
    await send(panel, llama.chat[0].content);
    await panel.find('.ending').getByText('You stopped it.').waitFor();
    await panel.find('[name="maxTokens"]').selectOption('16');
    await send(panel, 'Go on.');
    expect(await panel.find('.ending').count()).toBe(2);
    expect(await panel.isInView('li:last-child .ending')).toBe(true);

    await panel.useModel('tiny/gpt2');
    await send(panel, 'Hello');
    expect(await panel.text('.problem strong')).toBe('This model does not chat');
    expect(await panel.isInView('.problem')).toBe(true);

    // A message whose model is cancelled comes back at once, however busy the cache is.
    await panel.page.evaluate(() => void (caches.open = () => new Promise(() => {})));
    await panel.useModel('tiny/llama');
    expect(await panel.text('summary')).toBe('Model: llama');
    await panel.page.evaluate(() => {
      document.querySelector('#chat form').requestSubmit();
      document.querySelector('#chat .activity > button').click();
    });
    expect(await panel.find('[name="prompt"]').inputValue()).toBe('Hello');
  });
};
