import { withRecording } from './autograd/grad.js';
import { recur, recurBack } from './autograd/recurrence.js';
import * as updates from './autograd/updates.js';
import { anyWeight } from './functional/weights.js';
import { addProduct, registerExtension } from './runtime/extensions.js';
import {
  callback,
  flag,
  fraction,
  guarded,
  integer,
  integers,
  kind,
  listOf,
  numberKind,
  oneOf,
  optionsOf,
  real,
  refuse,
  text,
} from './runtime/parameters.js';
import { define, signature } from './runtime/signature.js';
import { isList, isPlainObject, show, tagOf } from './runtime/values.js';
import { tensor, tensors } from './tensor/operation.js';
import { random } from './tensor/random.js';
import { describe } from './tensor/tensor.js';

/** @internal What the other entries need beyond the public API. Importing the modules would bundle a second runtime. */
export const internals = {
  addProduct,
  anyWeight,
  callback,
  define,
  describe,
  flag,
  fraction,
  guarded,
  integer,
  integers,
  isList,
  isPlainObject,
  kind,
  listOf,
  numberKind,
  oneOf,
  optionsOf,
  random,
  real,
  recur,
  recurBack,
  refuse,
  registerExtension,
  show,
  signature,
  tagOf,
  tensor,
  tensors,
  text,
  updates,
  withRecording,
};
