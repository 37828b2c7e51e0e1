import * as fourlane from 'fourlane';
import { solve as solveSystem } from 'fourlane/linalg';
import { solve } from './compute.mjs';

export const outcome = solve(fourlane, { solve: solveSystem }, { threads: 2 });
