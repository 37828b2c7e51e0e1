// Turns tokens back into text.
import { SequenceDecoder, WordPieceDecoder } from '@huggingface/tokenizers';
import type { TokenizerFile } from './recipe.js';
import { prependScheme, stepsOf } from './steps.js';

/** What is used here of the library's version of a step. */
interface LibraryDecoder {
  added_tokens: unknown[];
  text_decoder: TextDecoder;
  decode_chain(tokens: string[]): string[];
}

/** `clean_up_tokenization_spaces`: takes out the spaces before punctuation and English contractions. */
export const cleanUp = (text: string): string =>
  new WordPieceDecoder({ type: 'WordPiece', prefix: '', cleanup: true }).decode([text]);

export function textDecoder(file: TokenizerFile): (tokens: string[]) => string {
  if (!file.decoder) return (tokens) => tokens.join(' ');
  const steps = stepsOf(file.decoder);
  const sequence = new SequenceDecoder({ type: 'Sequence', decoders: steps } as never);
  (sequence.decoders as unknown as LibraryDecoder[]).forEach((library, at) => {
    const step = steps[at];
    library.added_tokens = file.added_tokens;
    // U+FEFF is text like any other.
    if (step.type === 'ByteFallback') library.text_decoder = new TextDecoder('utf-8', { ignoreBOM: true });
    if (step.type !== 'Metaspace') return;
    const first = prependScheme(step) === 'never' ? ' ' : '';
    library.decode_chain = (tokens) =>
      tokens.map((token, place) => token.replaceAll(step.replacement as string, place === 0 ? first : ' '));
  });
  const suffix = file.model.end_of_word_suffix as string | null;
  return (tokens) => (suffix ? sequence.decode(tokens).replaceAll(suffix, ' ') : sequence.decode(tokens));
}
