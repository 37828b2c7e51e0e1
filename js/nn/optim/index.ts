export { Adam, AdamW } from './adam.js';
export type { AdamOptions } from './adam.js';
export type { ParamGroup, Trained } from './groups.js';
export { LBFGS } from './lbfgs.js';
export type { LBFGSOptions } from './lbfgs.js';
export { Optimizer } from './optimizer.js';
export { RMSprop } from './rmsprop.js';
export type { RMSpropOptions } from './rmsprop.js';
export type { LRScheduler } from './scheduler.js';
export {
  CosineAnnealingLR,
  ExponentialLR,
  LambdaLR,
  LinearLR,
  OneCycleLR,
  ReduceLROnPlateau,
  SequentialLR,
  StepLR,
} from './schedules.js';
export type { LinearLROptions, OneCycleLROptions, PerGroup, ReduceLROnPlateauOptions } from './schedules.js';
export { SGD } from './sgd.js';
export type { SGDOptions } from './sgd.js';
export type { StateValue } from './states.js';
