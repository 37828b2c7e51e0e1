import type { Operators } from './operator.js';

export const NORMS: Operators = {};
