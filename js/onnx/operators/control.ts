import type { Operators } from './operator.js';

export const CONTROL: Operators = {};
