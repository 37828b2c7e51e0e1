import type { Operators } from './operator.js';

export const REDUCTIONS: Operators = {};
