// The kernels of js/support/recurrence.ts. They check nothing; src/kernels/recurrence.h says what they take.
import { invoke } from '../runtime/invoke.js';
import type { Takes } from '../runtime/invoke.js';

/** @internal */
export const recur = (...args: Takes<'recur'>): void => void invoke('forward', 'recur', args);

/** @internal */
export const recurBack = (...args: Takes<'recurBack'>): void => void invoke('backward', 'recurBack', args);
