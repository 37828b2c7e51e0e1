import * as fourlane from 'fourlane';
import { compute, show } from './compute.mjs';

const PARTS = { '?solve': () => import('./solves.mjs'), '?transform': () => import('./transforms.mjs') };

show(PARTS[location.search]?.().then(({ outcome }) => outcome) ?? compute(fourlane, { threads: 2 }));
