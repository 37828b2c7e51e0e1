const { scope } = require('fourlane');
const { pipeline } = require('fourlane/models');
const { dinov2, vit } = require('../fixtures/models/published-vision.json');
const { expectLabels, expectLogits, patternImage, patternPixels, withModel, withScopedModel } = require('./support');

jest.setTimeout(600_000);
const picture = patternImage(320, 241);
const outputOf = (net) =>
  scope(() =>
    net
      .forward(patternPixels([1, 3, 224, 224]))
      .flatten()
      .index('::97')
      .toTypedArray(),
  );

test("google/vit-base-patch16-224 gives transformers' logits and labels", () =>
  withModel(pipeline('image-classification', 'google/vit-base-patch16-224'), async (classify) => {
    expectLogits(outputOf(classify.model), vit.output);
    expectLabels(await classify(picture), vit.labels);
  }));

test("facebook/dinov2-small gives transformers' hidden states and pooled output", () =>
  withModel(pipeline('image-feature-extraction', 'facebook/dinov2-small'), async (extract) => {
    expectLogits(outputOf(extract.model), dinov2.output);
    await withScopedModel(extract(picture), (rows) => expectLogits(rows.flatten(), dinov2.features));
  }));
