import type { Operators } from './operator.js';

export const DETECTION: Operators = {};
