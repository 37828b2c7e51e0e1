// What the library says of a visitor's file, without its advice on code.
import { ArgumentError, FormatError, IOError } from 'fourlane';
import { problem } from '../common/problem.js';
import { forVisitors } from './model-problems.js';

const REWORDINGS: [RegExp, string][] = [
  [/; run it with OnnxModel.*/, '. Drop it on the ONNX panel'],
  [/; read it with load of.*/, '. Drop it on the Files panel'],
  [/member '.*?': (?=tensor )/, ''],
  [/(damaged or not ONNX): .*/, '$1'],
  [/(in Python): safetensors.*/, '$1'],
  [/; (?:[^;]*\b(?:names|option|pass|update fourlane)\b)[^;]*$/, ''],
];

/** Throws what `error` means to one who brought a file. */
export function refuseFile(error: unknown, heading: string): never {
  if (error instanceof IOError) {
    throw problem(
      heading,
      'It could not be read. It may have changed or moved, or be a folder or a list of other files.',
    );
  }
  if (error instanceof ArgumentError && error.message.includes('index of a sharded model')) {
    throw problem(
      heading,
      'It is JSON, such as the index of a model in several files. Drop a file that holds tensors.',
    );
  }
  if (!(error instanceof FormatError)) throw forVisitors(error, heading);
  const cause = REWORDINGS.reduce((text, [advice, instead]) => text.replace(advice, instead), error.message);
  throw problem(heading, `${cause.replace(/^[\w.]+: /, '').replace(/\.$/, '')}.`);
}
