import type { Operators } from './operator.js';

export const ATTENTION: Operators = {};
