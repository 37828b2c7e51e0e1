// What the visitor's code may import. An entry is fetched when it is first asked for.
import { ready } from 'fourlane';
import { pagePart } from '../common/arrival.js';

const ENTRIES: Record<string, () => Promise<object>> = {
  fourlane: () => import('fourlane'),
  'fourlane/io': () => import('fourlane/io'),
  'fourlane/nn': () => import('fourlane/nn'),
  'fourlane/models': () => import('fourlane/models'),
  'fourlane/linalg': () => import('fourlane/linalg'),
  'fourlane/fft': () => import('fourlane/fft'),
  'fourlane/onnx': () => import('fourlane/onnx'),
  'fourlane/ort': () => import('fourlane/ort'),
};

/** Throws unless the entry exports all of `names`. */
export async function importEntry(specifier: string, names: string[] = []): Promise<object> {
  if (!Object.hasOwn(ENTRIES, specifier)) {
    throw new TypeError(`'${specifier}' cannot be imported here. These can: ${Object.keys(ENTRIES).join(', ')}.`);
  }
  const entry = await pagePart(ENTRIES[specifier]());
  // It may have a binary of its own.
  await pagePart(ready());
  const missing = names.find((name) => !(name in entry));
  if (missing !== undefined) throw new SyntaxError(`'${specifier}' has no export named ${missing}`);
  return entry;
}
