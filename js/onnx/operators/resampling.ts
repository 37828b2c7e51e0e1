import type { Operators } from './operator.js';

export const RESAMPLING: Operators = {};
