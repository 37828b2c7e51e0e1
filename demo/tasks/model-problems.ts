// The library's errors speak to a programmer. These are their meanings for a visitor.
import { FourlaneError, InitError, IOError, OutOfMemoryError } from 'fourlane';
import { failedToStart, problem } from '../common/problem.js';

function downloadProblem({ cause, message }: IOError): Error {
  const status = cause instanceof Response ? cause.status : cause;
  const missing = cause === 'not found' && / has no ([^\s;]+)/.exec(message)?.[1];
  if (status === 401 || status === 403 || /^config\.json$|\.gguf$/i.test(missing || '')) {
    return problem('No such model', 'Check its name. A private or gated model cannot be used on this page.');
  }
  if (missing) return problem('This model cannot be used here', `It has no ${missing}, which this page needs.`);
  if (typeof status === 'number' && status >= 400) {
    return problem('The model’s server has trouble', `It answered with status ${status}. Try again in a while.`);
  }
  return problem('The download did not get through', 'Check the connection, and try again.');
}

/** The mistakes that a visitor can make on the page. */
const CAUSES: [RegExp, string][] = [
  [/model_type '(.*?)' is not supported.*/, 'It is a model of the kind “$1”, which this panel does not run.'],
  [/lacks model_type.*/, 'Its config.json does not say what kind of model it is.'],
  [/must be a model's folder.*/, 'This panel needs a model’s folder, not one file.'],
  [/has no head for.*/, 'It has not been trained to give labels.'],
  [/options\.language.*/, 'It does not know that language.'],
];

/** Any other cause is given without the function's name before it and the advice on code after it. */
function causeOf({ message }: Error): string {
  for (const [pattern, words] of CAUSES) {
    const found = pattern.exec(message);
    if (found) return found[0].replace(pattern, words);
  }
  const [cause] = message.replace(/^[\w.-]+: /, '').split('; ');
  return `The cause: ${cause.replace(/\.$/, '')}.`;
}

export function forVisitors(error: unknown, heading: string): unknown {
  if (!(error instanceof FourlaneError)) return error;
  console.error(error);
  if (error instanceof IOError) return downloadProblem(error);
  if (error instanceof InitError) return failedToStart();
  if (error instanceof OutOfMemoryError) {
    return problem('There is not enough memory', 'Close other tabs and reload the page, or choose a smaller model.');
  }
  return problem(heading, causeOf(error));
}
