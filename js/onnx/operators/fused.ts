import type { Operators } from './operator.js';

export const FUSED: Operators = {};
