// What the other entries need beyond the public API. Importing the modules would bundle a second runtime.
import { withRecording } from './autograd/grad.js';
import { recur, recurBack } from './autograd/recurrence.js';
import * as updates from './autograd/updates.js';
import { anyWeight } from './functional/weights.js';
import { addProduct, registerExtension } from './runtime/extensions.js';
import { callback, finite, flag, fraction, integer, integers, positive, real, text } from './runtime/parameters.js';
import { guarded, kind, listOf, numberKind, oneOf, optionsOf, refuse } from './runtime/parameters.js';
import { define, signature } from './runtime/signature.js';
import { isList, isPlainObject, show, tagOf } from './runtime/values.js';
import { tensor, tensors, uninitialized } from './tensor/operation.js';
import { random } from './tensor/random.js';
import { describe } from './tensor/tensor.js';

/** @internal */
export const internals = {
  /** The kinds of argument. Entries take them from js/support/kinds.ts. */
  kinds: {
    anyWeight,
    callback,
    finite,
    flag,
    fraction,
    integer,
    integers,
    positive,
    random,
    real,
    tensor,
    tensors,
    text,
  },
  /** What makes more kinds, and parsers of them. Likewise from js/support/kinds.ts. */
  parsing: { define, guarded, kind, listOf, numberKind, oneOf, optionsOf, refuse, signature },
  /** What a value is. Entries take these from js/support/values.ts. */
  values: { isList, isPlainObject, show, tagOf },
  /** Writes to parameters and their gradients. */
  updates,
  autograd: { recur, recurBack, withRecording },
  /** For an entry that works on a tensor's memory itself. */
  extensions: { addProduct, describe, registerExtension, uninitialized },
};
