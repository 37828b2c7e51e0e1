import { HUB_OPTIONS, type HubOptions } from '../../support/hub/options.js';
import { choice, guarded, optionsOf } from '../../support/kinds.js';
import type { Source } from '../../support/sources/types.js';
import { isArrayOf, isRecord, isString } from '../../support/values.js';
import { PASSES } from '../passes/table.js';

/** Options of `OnnxModel.load`. `endpoint`, `revision` and `cache` are for a model on the hub. */
export interface OnnxOptions extends HubOptions {
  /** The files of external data, by the names that the model has for them. Others are looked for beside the model. */
  externalData?: Record<string, Source>;
  /** Quantizes the matrices of products. By default they stay as the file has them. */
  weights?: 'q8_0';
  /** @internal The passes to leave out. */
  without?: string[];
}

const isSource = (value: unknown) => (isString(value) ? value !== '' : typeof value === 'object' && value !== null);
const isPass = (name: unknown): name is string => isString(name) && Object.hasOwn(PASSES, name);

/** @internal */
export const ONNX_OPTIONS = optionsOf<OnnxOptions>({
  externalData: guarded(
    'an object from file names to sources',
    (value) => isRecord(value) && Object.values(value).every(isSource),
  ),
  weights: choice('q8_0'),
  ...HUB_OPTIONS,
  without: guarded('an array of names of passes', (value) => isArrayOf(value, isPass)),
});
