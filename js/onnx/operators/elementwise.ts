import type { Operators } from './operator.js';

export const ELEMENTWISE: Operators = {};
