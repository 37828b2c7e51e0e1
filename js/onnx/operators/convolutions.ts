import type { Operators } from './operator.js';

export const CONVOLUTIONS: Operators = {};
