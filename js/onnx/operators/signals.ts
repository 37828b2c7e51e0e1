import type { Operators } from './operator.js';

export const SIGNALS: Operators = {};
