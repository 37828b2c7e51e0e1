/**
 * Fourier transforms after `torch.fft`, and what audio needs around them. A complex tensor is a real one with a last
 * axis of 2. `ready()` loads its binary where this entry has been imported.
 *
 * @module fourlane/fft
 */
export type { FloatType } from './arguments.js';
export type { Norm } from './axis.js';
export { abs, angle, complex, conj, imag, mul, real } from './complex.js';
export { convolve, resample } from './filters.js';
export type { ConvolveMode } from './filters.js';
export { fftfreq, fftshift, ifftshift, melFilters, rfftfreq } from './frequencies.js';
export type { MelOptions } from './frequencies.js';
export { istft, stft } from './stft.js';
export type { FrameOptions, IstftOptions, StftOptions } from './stft.js';
export { fft, fft2, fftn, ifft, ifft2, ifftn, irfft, irfft2, rfft, rfft2 } from './transforms.js';
export type { TransformOptions, TransformsOptions } from './transforms.js';
export { blackmanWindow, hammingWindow, hannWindow } from './windows.js';
export type { WindowOptions } from './windows.js';
