import * as fourlane from 'fourlane';
import { rfft } from 'fourlane/fft';
import { transform } from './compute.mjs';

export const outcome = transform(fourlane, { rfft }, { threads: 2 });
