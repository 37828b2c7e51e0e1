import type { Operators } from '../operator.js';

export const CONTRIB: Operators = {};
