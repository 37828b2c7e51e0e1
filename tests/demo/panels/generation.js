const { llama } = require('../../fixtures/models/tiny.json');

module.exports = (visit) => {
  test("generation streams PyTorch's greedy text, as a chat and as a continuation", async () => {
    const panel = await visit('generation');
    const startOfStory = async (length) => (await panel.text('.story')).slice(0, length);
    await panel.useModel('llama');
    await panel.find('[name="temperature"]').fill('0');
    await panel.find('[name="weights"]').selectOption('float32');
    await panel.find('[name="prompt"]').fill(llama.chat[0].content);
    await panel.press('Generate');
    expect(await startOfStory(llama.answer.length)).toBe(llama.answer);
    expect(await panel.find('.story').evaluate(({ childNodes }) => childNodes.length)).toBeGreaterThan(5);

    await panel.find('[name="isChat"]').uncheck();
    await panel.find('[name="prompt"]').fill(llama.prompt);
    await panel.press('Generate');
    expect(await startOfStory((llama.prompt + llama.text).length)).toBe(llama.prompt + llama.text);
  });
};
