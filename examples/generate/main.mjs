// Streams a language model's answer. With --mode text it continues the prompt instead, as GPT-2 needs.
import { CausalLM } from 'fourlane/models';
import { modelSource, runCommand, showProgress, UsageError } from '../command.mjs';

const USAGE =
  'npm run generate -- ["a prompt"] [--model id or .gguf] [--mode chat|text] [--weights float32|q8_0|q4|q4_0] ' +
  '[--tokens 128] [--temperature 0.7] [--seed 1]';
const DEFAULTS = {
  model: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  mode: 'chat',
  weights: undefined,
  tokens: '128',
  temperature: undefined,
  seed: undefined,
};

await runCommand(USAGE, DEFAULTS, async (words, { model, mode, weights, tokens, temperature, seed }) => {
  if (mode !== 'chat' && mode !== 'text') throw new UsageError(`There is no mode ${mode}.`);
  const content = words.join(' ') || 'Why is the sky blue?';
  const options = {
    maxTokens: Number(tokens),
    temperature: temperature && Number(temperature),
    seed: seed && Number(seed),
  };
  const lm = await CausalLM.load(modelSource(model), { weights, onProgress: showProgress });

  const start = performance.now();
  if (mode === 'text') process.stdout.write(content);
  for await (const piece of lm.generate(mode === 'chat' ? [{ role: 'user', content }] : content, options)) {
    process.stdout.write(piece);
  }
  console.log(`\n\nGenerated in ${((performance.now() - start) / 1000).toFixed(1)} s.`);
  lm.delete();
});
