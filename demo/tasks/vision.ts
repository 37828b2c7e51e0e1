import { pipeline } from 'fourlane/models';
import type { Context } from '../common/protocol.js';
import { ModelSlot, type ModelRequest } from './model-slot.js';

const slot = new ModelSlot((source, options) => pipeline('image-classification', source, options));

export function labelPicture({ model, image }: { model: ModelRequest; image: ImageData }, context: Context) {
  return slot.use(model, context, async (classify) => {
    context.progress({ label: 'Looking' });
    const start = performance.now();
    const labels = await classify(image, { signal: context.signal });
    return { labels, ms: performance.now() - start };
  });
}
