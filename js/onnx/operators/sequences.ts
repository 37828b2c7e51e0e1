import type { Operators } from './operator.js';

export const SEQUENCES: Operators = {};
