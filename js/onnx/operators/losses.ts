import type { Operators } from './operator.js';

export const LOSSES: Operators = {};
