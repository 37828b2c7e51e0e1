// The kinds of value that several of a model's settings and arguments are.
import { guarded, numberKind } from '../support/kinds.js';
import { isArrayOf, isCount, isString } from '../support/values.js';

export const POSITIVE = /* @__PURE__ */ numberKind('a positive number', (value) => value > 0 && value < Infinity);
/** What is left of an image or a distribution. */
export const SHARE = /* @__PURE__ */ numberKind('a number above 0, up to 1', (value) => value > 0 && value <= 1);
export const COUNTS = /* @__PURE__ */ guarded<number[]>('an array of whole numbers', (value) =>
  isArrayOf(value, isCount),
);
export const STRINGS = /* @__PURE__ */ guarded<string[]>('an array of strings', (value) => isArrayOf(value, isString));
export const TEXT_OR_TEXTS = /* @__PURE__ */ guarded<string | string[]>(
  'a string or an array of strings',
  (value) => isString(value) || isArrayOf(value, isString),
);
