import type { Operators } from './operator.js';

export const QUANTIZED: Operators = {};
