// Says what a JPEG or PNG picture shows. In a browser, the pipeline takes the File itself.
import { readFileSync } from 'node:fs';
import { pipeline } from 'fourlane/models';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { modelSource, runCommand, showProgress, UsageError, userPath } from '../command.mjs';

const USAGE = 'npm run classify -- <a JPEG or PNG file> [--model id of a ResNet, ViT or DINOv2]';

function readImage(path) {
  const bytes = readFileSync(path);
  try {
    return bytes[0] === 0xff ? jpeg.decode(bytes) : PNG.sync.read(bytes);
  } catch (error) {
    throw new UsageError(`${path} cannot be read as a JPEG or PNG picture: ${error.message}`);
  }
}

await runCommand(USAGE, { model: 'microsoft/resnet-50' }, async (files, { model }) => {
  if (files.length !== 1) throw new UsageError('Name one picture.');
  const image = readImage(userPath(files[0]));
  const classify = await pipeline('image-classification', modelSource(model), { onProgress: showProgress });

  const start = performance.now();
  for (const { label, score } of await classify(image))
    console.log(`${(100 * score).toFixed(1).padStart(6)}%  ${label}`);
  console.log(`Classified in ${(performance.now() - start).toFixed(0)} ms.`);
  classify.delete();
});
