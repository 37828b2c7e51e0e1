// What a pipeline takes for an image.
import { ArgumentError, FormatError, type ImageLike } from '../../index.js';
import { refuse } from '../../support/kinds.js';
import { untilAborted } from '../../support/sources/read.js';
import { messageOf, tagOf } from '../../support/values.js';
import { checkImage } from './preprocess.js';

/** Bytes of grey, RGB or RGBA; or in a browser whatever `createImageBitmap` takes, such as a File or an `<img>`. */
export type ImageInput =
  | ImageLike
  // ImageBitmapSource, for a program whose types have one.
  | (typeof globalThis extends { createImageBitmap(image: infer Source, ...rest: never[]): unknown } ? Source : never);

const BITMAP_SOURCE = /^(Blob|File|ImageBitmap|OffscreenCanvas|VideoFrame|(HTML|SVG)(Image|Video|Canvas)Element)$/;
/** These give the same picture later. */
const STILL_SOURCE = /^(Blob|File|(HTML|SVG)ImageElement)$/;

/**
 * @internal Checks an image, and gives a function for the pixels that it has now: a canvas moves on, and a buffer may
 * be filled again. A file is decoded only when it is asked for. Bytes are copied unless they are `usedAtOnce`.
 */
export function holdImage(op: string, image: ImageInput, usedAtOnce: boolean, signal: AbortSignal | undefined) {
  const kind = tagOf(image);
  if (STILL_SOURCE.test(kind)) return () => decodeImage(op, image as ImageBitmapSource, signal);
  let pixels: ImageLike | Promise<ImageLike>;
  if (BITMAP_SOURCE.test(kind)) {
    // A failure is reported in its turn, which may never come.
    (pixels = decodeImage(op, image as ImageBitmapSource, signal)).catch(() => {});
  } else {
    checkImage(op, image as ImageLike);
    const { data, width, height } = image as ImageLike;
    pixels = { data: usedAtOnce ? data : new Uint8Array(data), width, height };
  }
  return () => pixels;
}

/** The pixels as they are stored, which is how Pillow gave them to the model in training. */
async function decodeImage(op: string, source: ImageBitmapSource, signal: AbortSignal | undefined): Promise<ImageLike> {
  if (!globalThis.createImageBitmap)
    refuse(source, op, 'image', '{ data, width, height }, since Node decodes no pictures');
  const element = source as HTMLImageElement;
  // An <img> on its way is waited for, but a lazy one may never set out. If it fails, `createImageBitmap` says so.
  if (element.complete === false && element.loading !== 'lazy')
    await untilAborted(
      element.decode().catch(() => {}),
      signal,
    );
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
