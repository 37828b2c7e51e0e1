// Fourier transforms, what goes around them, and the determinant.
import { ArgumentError, type DType, F, ShapeError, Tensor } from '../../index.js';
import { show } from '../../support/values.js';
import { loaded } from '../extensions.js';
import { wrapAxis } from './axes.js';
import { asKernelFloat } from './dtypes.js';
import { dtype, flag, int, operator, type Operators } from './operator.js';

interface Direction {
  inverse?: boolean;
  onesided: boolean;
}

/** The last axis of `x` holds a real value or a complex one. */
function transform(x: Tensor, n: number | undefined, axis: number, { inverse, onesided }: Direction): Tensor {
  const { fft } = loaded;
  const dim = wrapAxis(axis, x.ndim);
  const parts = x.shape[x.ndim - 1];
  if (parts !== 1 && parts !== 2) throw new ShapeError(`the last size of ${show(x.shape)} must be 1 or 2`);
  if (dim === x.ndim - 1) throw new ShapeError(`axis ${axis} holds the parts of a complex number`);
  const real = parts === 1 ? asKernelFloat(x).squeeze(-1) : undefined;
  if (real && onesided && !inverse) return fft.rfft(real, { n, dim });
  const complex = real ? fft.complex(real) : asKernelFloat(x);
  if (inverse) return onesided ? fft.irfft(complex, { n, dim }).unsqueeze(-1) : fft.ifft(complex, { n, dim });
  const spectrum = fft.fft(complex, { n, dim });
  return onesided ? spectrum.narrow(dim, 0, (spectrum.shape[dim] >> 1) + 1) : spectrum;
}

function shortTime(x: Tensor, step: number, window: Tensor | undefined, length: number | undefined, onesided: boolean) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  const signal = asKernelFloat(x.ndim === 2 ? x.unsqueeze(-1) : x);
  if (signal.ndim !== 3) throw new ShapeError(`the signal must be [batch, length, 1 or 2], not ${show(x.shape)}`);
  length ??= window?.size ?? signal.shape[1];
  if (window && window.size !== length) throw new ShapeError(`the window has ${window.size} values, not ${length}`);
  const frames = F.unfold(signal, 1, length, step);
  const weighted = window ? frames.mul(asKernelFloat(window)) : frames;
  return transform(weighted.transpose(2, 3), undefined, 2, { onesided }).to(x.dtype);
}

/** A window that is a sum of cosines, whose k-th has k periods. */
const cosineWindow = (...factors: number[]) =>
  operator({
    since: 17,
    inputs: ['number'],
    attributes: { output_datatype: dtype('float32'), periodic: flag(true) },
    run([size], { output_datatype, periodic }) {
      const angles = Tensor.arange(0, size, 1, { dtype: 'float64' }).mul((2 * Math.PI) / (periodic ? size : size - 1));
      const terms = factors.map((factor, periods) => angles.mul(periods).cos().mul(factor));
      return terms.reduce((sum, term) => sum.add(term)).to(output_datatype);
    },
  });

const melOf = (hertz: number) => 2595 * Math.log10(1 + hertz / 700);
const hertzOf = (mel: number) => 700 * (10 ** (mel / 2595) - 1);

/** Unlike `melFilters`, ONNX puts each triangle's corners on whole bins. */
function melWeights([bands, length, rate, lowest, highest]: number[], type: DType): Tensor {
  const bins = Math.floor(length / 2) + 1;
  const weights = Tensor.zeros([bands, bins], { dtype: 'float64' });
  const step = (melOf(highest) - melOf(lowest)) / (bands + 2);
  const corner = (at: number) => Math.floor(((length + 1) * hertzOf(melOf(lowest) + at * step)) / rate);
  if (!(corner(0) >= 0 && step >= 0 && corner(bands + 1) <= bins && corner(bands) < bins)) {
    throw new ArgumentError(`${lowest} to ${highest} Hz is no range within half of the sample rate ${rate}`);
  }
  weights.withData((values: Float64Array) => {
    for (let band = 0; band < bands; band++) {
      const [left, peak, right] = [band, band + 1, band + 2].map(corner);
      for (let bin = left; bin < peak; bin++) values[band * bins + bin] = (bin - left) / (peak - left);
      for (let bin = peak + 1; bin < right; bin++) values[band * bins + bin] = (right - bin) / (right - peak);
      values[band * bins + peak] = 1;
    }
  });
  return weights.transpose(0, 1).to(type).contiguous();
}

const DIRECTION = { inverse: flag(false), onesided: flag(false) };

export const SIGNALS: Operators = {
  DFT: [
    operator({
      since: 17,
      needs: 'fft',
      inputs: ['tensor', 'number?'],
      attributes: { ...DIRECTION, axis: int(1) },
      run: ([x, length], attributes) => transform(x, length, attributes.axis, attributes).to(x.dtype),
    }),
    operator({
      since: 20,
      needs: 'fft',
      inputs: ['tensor', 'number?', 'number?'],
      attributes: DIRECTION,
      run: ([x, length, axis = -2], direction) => transform(x, length, axis, direction).to(x.dtype),
    }),
  ],
  STFT: operator({
    since: 17,
    needs: 'fft',
    inputs: ['tensor', 'number', 'tensor?', 'number?'],
    attributes: { onesided: flag(true) },
    run: ([x, step, window, length], { onesided }) => shortTime(x, step, window, length, onesided),
  }),
  HannWindow: cosineWindow(0.5, -0.5),
  HammingWindow: cosineWindow(25 / 46, -21 / 46),
  BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
  MelWeightMatrix: operator({
    since: 17,
    inputs: ['number', 'number', 'number', 'number', 'number'],
    attributes: { output_datatype: dtype('float32') },
    run: (inputs, { output_datatype }) => melWeights(inputs, output_datatype),
  }),
  Det: operator({
    since: 11,
    needs: 'linalg',
    inputs: ['tensor'],
    run: ([x]) => loaded.linalg.det(asKernelFloat(x)).to(x.dtype),
  }),
};
