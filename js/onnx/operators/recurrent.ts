import type { Operators } from './operator.js';

export const RECURRENT: Operators = {};
