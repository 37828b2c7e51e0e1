import type { Operators } from './operator.js';

export const GENERATORS: Operators = {};
