// The operators of the domain com.microsoft.
import type { Operators } from '../operator.js';
import { ACTIVATIONS } from './activations.js';
import { ATTENTION } from './attention.js';
import { BLOCKS } from './blocks.js';
import { ON_BYTES } from './bytes.js';
import { GROUP_QUERY } from './group-query.js';
import { NORMS } from './norms.js';
import { PRODUCTS } from './products.js';
import { ROTARY } from './rotary.js';

export const CONTRIB: Operators = {
  ...ON_BYTES,
  ...ACTIVATIONS,
  ...ATTENTION,
  ...BLOCKS,
  ...GROUP_QUERY,
  ...NORMS,
  ...PRODUCTS,
  ...ROTARY,
};
