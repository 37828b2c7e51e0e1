const { memory, scope, Tensor } = require('fourlane');
const { encode } = require('fourlane/io');
const { pipeline, ViT } = require('fourlane/models');
const references = require('../fixtures/models/vision.json');
const { expectRejection, withLoaded } = require('../io/support');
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

/** What `save_pretrained(save_original_format=False)` of transformers 5 makes of a tensor. */
function inClassFormat([stored, tensor]) {
  let name = stored
    .replace(/attention\.attention\.(\w)\w+/, 'attention.$1_proj')
    .replace('attention.output.dense', 'attention.o_proj')
    .replace('weights_out', 'down_proj');
  if (name.startsWith('vit.'))
    name = name
      .replace('encoder.layer', 'layers')
      .replace('intermediate.dense', 'mlp.fc1')
      .replace('output.dense', 'mlp.fc2');
  if (!name.includes('weights_in')) return [[name, tensor]];
  return tensor.chunk(2, 0).map((half, at) => [name.replace('weights_in', ['gate_proj', 'up_proj'][at]), half]);
}

test.each(['vit', 'dinov2'])(
  "%s loads under the names of transformers 5's classes, and is saved again",
  async (name) => {
    const weights = await withLoaded(fixture(`${name}/model.safetensors`), {}, ({ tensors }) => {
      let encoding;
      scope(() => void (encoding = encode(new Map(Object.entries(tensors).flatMap(inClassFormat)))));
      return encoding;
    });
    const folder = edit(name, { 'model.safetensors': weights });
    await withModel(ViT.load(folder, { trainable: true }), async (net) => {
      scope(() => expectImageModel(net, references[name]));
      await net.save(folder);
    });
    await withScopedModel(ViT.load(folder), (net) => expectImageModel(net, references[name]));
  },
);

test('a model without its image processor takes pixels, and names the file when it gets an image', async () => {
  const folder = edit('vit', { 'preprocessor_config.json': null });
  await withScopedModel(ViT.load(folder), (net) => {
    expectImageModel(net, { ...references.vit, images: [] });
    expect(() => net.preprocess(picture)).toThrow(/has no preprocessor_config.json/);
  });
  await expectRejection(pipeline('image-classification', folder), 'IOError', /has no preprocessor_config.json/);
});

test('every image of an array is read at the call', () =>
  withModel(pipeline('image-classification', fixture('vit')), async (classify) => {
    const frame = { ...picture, data: Buffer.from(picture.data) };
    const results = classify([frame, frame]);
    frame.data.fill(0);
    expect(await results).toHaveLength(2);
    for (const labels of await results) expectLabels(labels, references.vit.labels);
  }));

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
