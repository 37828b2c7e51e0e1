// Prints a language model's size, and on the start of a text its perplexity and its mean KL divergence from float32:
// node tests/models/measure-perplexity.mjs <model> <text file> [weights or a GGUF file of the same model]...
import { readFileSync } from 'node:fs';
import { ready } from 'fourlane';
import perplexity from './perplexity.js';

const [source, file, ...variants] = process.argv.slice(2);

await ready();
const reference = await perplexity.predict(source, 'float32', readFileSync(file, 'utf8'));
console.log('float32', perplexity.score(reference, reference));
for (const variant of variants) {
  const [model, weights] = variant.endsWith('.gguf') ? [variant] : [source, variant];
  console.log(variant, perplexity.score(await perplexity.predict(model, weights, reference.ids), reference));
}
