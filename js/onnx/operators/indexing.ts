import type { Operators } from './operator.js';

export const INDEXING: Operators = {};
