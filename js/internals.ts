import * as updates from './autograd/updates.js';
import { anyWeight } from './functional/weights.js';
import { registerExtension } from './runtime/extensions.js';
import { flag, fraction, guarded, integer, kind, listOf, numberKind, refuse } from './runtime/parameters.js';
import { checkArgument, checkNoSurplus, checkOptions } from './runtime/rules.js';
import { signature } from './runtime/signature.js';
import { isPlainObject, show, tagOf } from './runtime/values.js';
import { tensor, tensors } from './tensor/operation.js';
import { random } from './tensor/random.js';
import { describe } from './tensor/tensor.js';

/** @internal What the other entries need beyond the public API. Importing the modules would bundle a second runtime. */
export const internals = {
  anyWeight,
  checkArgument,
  checkNoSurplus,
  checkOptions,
  describe,
  flag,
  fraction,
  guarded,
  integer,
  isPlainObject,
  kind,
  listOf,
  numberKind,
  random,
  refuse,
  registerExtension,
  show,
  signature,
  tagOf,
  tensor,
  tensors,
  updates,
};
