// What a pipeline takes for an image.
import { ArgumentError, FormatError, type ImageLike } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { messageOf, tagOf } from '../../support/values.js';

/** Bytes of grey, RGB or RGBA; or in a browser whatever `createImageBitmap` takes, such as a File or an `<img>`. */
export type ImageInput = ImageLike | ImageBitmapSource;

const BITMAP_SOURCE = /^(Blob|File|ImageBitmap|OffscreenCanvas|VideoFrame|(HTML|SVG)(Image|Video|Canvas)Element)$/;

/** @internal */
export const needsDecoding = (image: unknown): image is ImageBitmapSource => BITMAP_SOURCE.test(tagOf(image));

/** @internal The pixels as they are stored, which is how Pillow gave them to the model in training. */
export async function decodeImage(op: string, source: ImageBitmapSource): Promise<ImageLike> {
  if (!globalThis.createImageBitmap)
    refuse(source, op, 'image', '{ data, width, height }, since Node decodes no pictures');
  const bitmap = await createImageBitmap(source, { colorSpaceConversion: 'none' }).catch((cause) => {
    const Fault = /Blob|File/.test(tagOf(source)) ? FormatError : ArgumentError;
    throw new Fault(`${op}: the browser cannot read this image: ${messageOf(cause)}`, { cause });
  });
  try {
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d')!;
    context.drawImage(bitmap, 0, 0);
    return context.getImageData(0, 0, bitmap.width, bitmap.height);
  } catch (cause) {
    throw new ArgumentError(`${op}: the browser does not give this image's pixels: ${messageOf(cause)}`, { cause });
  } finally {
    bitmap.close();
  }
}
