const { DTypeError, ShapeError, Tensor } = require('fourlane');
const { expectClose, scoped } = require('../support');

const image = { data: Uint8ClampedArray.of(255, 0, 51, 102, 0, 255, 0, 255), width: 2, height: 1 };
const pixels = (tensor) => [...tensor.toImageData().data];

test(
  'channels become planes from 0 to 1',
  scoped(() => {
    const rgb = Tensor.fromImageData(image);
    expect([rgb.dtype, rgb.shape]).toEqual(['float32', [3, 1, 2]]);
    expectClose(rgb, [1, 0, 0, 1, 0.2, 0], { shape: [3, 1, 2] });
    expectClose(Tensor.fromImageData(image, { channels: 4 }).index(3), [[0.4, 1]]);
    expectClose(Tensor.fromImageData(image, { channels: 1 }), [[[0.299 + 0.114 * 0.2, 0.587]]]);
  }),
);

test.each(['float32', 'float16', 'uint8'])(
  'every level survives a round trip through %s',
  scoped((dtype) => {
    const levels = { data: Uint8ClampedArray.from({ length: 256 }, (_, level) => level), width: 16, height: 4 };
    expect(Tensor.fromImageData(levels, { channels: 4, dtype }).toImageData()).toEqual(levels);
  }),
);

test(
  'toImageData rounds, clamps, spreads grey and adds alpha',
  scoped(() => {
    expect(pixels(Tensor.from([[[-1]], [[0.499]], [[7]]]))).toEqual([0, 127, 255, 255]);
    expect(pixels(Tensor.from([[0.2, NaN]]))).toEqual([51, 51, 51, 255, 0, 0, 0, 255]);
  }),
);

test(
  'what is no image is refused',
  scoped(() => {
    expect(() => Tensor.fromImageData({ ...image, height: 2 })).toThrow('image.data has 8 bytes, but 2 by 2 has 16');
    expect(() => Tensor.fromImageData(image, { channels: 2 })).toThrow('channels must be 1, 3 or 4');
    expect(() => Tensor.fromImageData(image, 'int32')).toThrow(DTypeError);
    expect(() => Tensor.zeros([2, 4, 4]).toImageData()).toThrow(ShapeError);
  }),
);
