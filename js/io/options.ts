import { ArgumentError } from '../index.js';
import { type OptionsKind, parseOptions } from '../support/kinds.js';
import { isString } from '../support/values.js';

/** Parses options of which `format` may also come bare, before the others. */
export function parseFormatAndOptions<Options extends { format?: unknown }>(
  op: string,
  kind: OptionsKind<Options>,
  rest: unknown[],
): Options {
  const [format, given = {}, ...surplus] = isString(rest[0]) ? rest : [undefined, ...rest];
  const options = parseOptions(op, kind, given, surplus);
  if (format === undefined) return options;
  if (options.format !== undefined) throw new ArgumentError(`${op}: format is given twice`);
  return kind.parse({ ...options, format }, op, 'options');
}
