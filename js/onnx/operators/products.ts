import type { Operators } from './operator.js';

export const PRODUCTS: Operators = {};
