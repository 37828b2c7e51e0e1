import type { Operators } from './operator.js';

export const POOLING: Operators = {};
