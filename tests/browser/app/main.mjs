import * as fourlane from 'fourlane';
import { compute, show } from './compute.mjs';

show(
  location.search === '?solve'
    ? import('./solves.mjs').then(({ outcome }) => outcome)
    : compute(fourlane, { threads: 2 }),
);
