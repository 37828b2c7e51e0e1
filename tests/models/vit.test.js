const { memory, Tensor } = require('fourlane');
const { pipeline, ViT } = require('fourlane/models');
const references = require('../fixtures/models/vision.json');
const { expectRejection } = require('../io/support');
const { expectClose } = require('../support');
const {
  expectImageModel,
  expectLabels,
  fixture,
  modelEditor,
  patternImage,
  withModel,
  withScopedModel,
} = require('./support');

const edit = modelEditor();
const picture = patternImage(41, 30);
const withChannels = (count) => ({ ...picture, data: picture.data.filter((_, at) => at % 4 < count) });
const LABELS = ['ant', 'bee', 'cat', 'dog', 'eel', 'fox'];

describe.each([
  ['vit', LABELS],
  ['vit-pooled', undefined],
  ['dinov2', LABELS],
  ['dinov2-bare', undefined],
])('%s', (name, labels) => {
  test('computes and preprocesses as in Python', () =>
    withScopedModel(ViT.load(fixture(name)), (net) => {
      expectImageModel(net, references[name]);
      expect(net.labels).toEqual(labels);
    }));

  test("gives transformers' pooled output, a row for each image", () =>
    withModel(pipeline('image-feature-extraction', fixture(name)), async (extract) => {
      const { features } = references[name];
      for (const count of [0, 1, 2]) {
        await withScopedModel(extract(count === 1 ? picture : Array(count).fill(picture)), (rows) =>
          expectClose(rows, Array(count).fill(features).flat(), { atol: 1e-4, shape: [count, features.length] }),
        );
      }
    }));

  test('takes a fresh head in place of any other', () =>
    withScopedModel(ViT.load(fixture(name), { labels: ['no', 'yes'], weights: 'float32' }), (net) => {
      expect(net.labels).toEqual(['no', 'yes']);
      expect(net.logits(net.preprocess(picture)).shape).toEqual([1, 2]);
    }));
});

test.each(['vit', 'dinov2', 'resnet-basic'])("%s gives the labels of transformers' pipeline", (name) =>
  withModel(pipeline('image-classification', fixture(name)), async (classify) => {
    const { labels, greyLabels } = references[name];
    expectLabels(await classify(picture), labels);
    const [rgb, grey] = await classify([withChannels(3), withChannels(1)], { topK: 2 });
    expectLabels(rgb, labels.slice(0, 2));
    expectLabels(grey, greyLabels.slice(0, 2));
  }),
);

test('memory stays flat over 200 calls, and after an abort', () =>
  withModel(pipeline('image-classification', fixture('vit')), (classify) =>
    withModel(pipeline('image-feature-extraction', classify.model), async (extract) => {
      const both = async () => (await Promise.all([extract(picture), classify(picture)]))[0].delete();
      await both();
      const { tensors, bytes, heapBytes } = memory();
      for (let call = 0; call < 200; call++) await both();
      const controller = new AbortController();
      setImmediate(() => controller.abort('enough'));
      await expect(extract(Array(9).fill(picture), { signal: controller.signal })).rejects.toBe('enough');
      expect(memory()).toMatchObject({ tensors, bytes, heapBytes });
    }),
  ));

test('a wrong argument is named', () =>
  withModel(pipeline('image-feature-extraction', fixture('vit-pooled')), async (extract) => {
    await expectRejection(extract('cat.png'), 'ArgumentError', /image must be \{ data, width, height \}/);
    await expectRejection(extract(new Blob([])), 'ArgumentError', /Node decodes no pictures/);
    await expectRejection(
      extract([picture, withChannels(2)]),
      'ShapeError',
      /2460 bytes, but 41 by 30 has 4920 as RGBA/,
    );
    await expectRejection(pipeline('image-classification', extract.model), 'FormatError', /lack 'classifier.weight'/);
    await withScopedModel(Tensor.zeros([1, 3, 20, 12]), (pixels) => {
      expect(() => extract.model.forward(pixels)).toThrow(/\[batch, 3, 12, 20\], not \[1, 3, 20, 12\]/);
      expect(() => extract.model.logits(pixels)).toThrow(/has no classifier/);
    });
  }));

test.each([
  ['config.json', { model_type: 'swin' }, /model_type 'swin'/],
  ['config.json', { hidden_act: 'mish' }, /hidden_act 'mish'/],
  ['config.json', { image_size: [12] }, /image_size \[12\]/],
  ['config.json', { id2label: { 0: 'ant' } }, /'classifier.weight' has shape \[6, 32\]/],
  ['preprocessor_config.json', { image_processor_type: 'BeitImageProcessor' }, /'BeitImageProcessor' is not supported/],
  ['preprocessor_config.json', { do_resize: false }, /do_resize false/],
  ['preprocessor_config.json', { size: { shortest_edge: 12 } }, /without do_center_crop/],
  ['preprocessor_config.json', { do_center_crop: true, crop_size: 13 }, /must fit within size/],
])('%s with %j is refused by name', (file, settings, message) =>
  expectRejection(pipeline('image-classification', edit('vit', { [file]: settings })), 'FormatError', message),
);
