const { Tensor } = require('fourlane');
const { ResNet } = require('fourlane/models');
const references = require('../fixtures/models/tiny.json');
const { expectRejection } = require('../io/support');
const { expectImageModel, fixture, modelEditor, patternImage, withScopedModel } = require('./support');

const edit = modelEditor();

test.each([
  ['timm-basic', undefined],
  ['timm-grouped', undefined],
  ['resnet-basic', ['ant', 'bee', 'cat']],
  ['resnet-bottleneck', ['ant', 'bee', 'cat']],
])('%s classifies and preprocesses as in Python', (name, labels) =>
  withScopedModel(ResNet.load(fixture(name)), (net) => {
    expectImageModel(net, references[name]);
    expect(net.labels).toEqual(labels);
  }),
);

test('it takes what preprocess gives, records no gradients, and names a wrong argument', () =>
  withScopedModel(ResNet.load(fixture('resnet-basic')), (net) => {
    const pixels = net.preprocess(patternImage(1, 1));
    pixels.requiresGrad = true;
    const logits = net.forward(pixels);
    expect([logits.shape, logits.requiresGrad]).toEqual([[1, 3], false]);
    expect(() => net.forward([1])).toThrow(/pixels must be a tensor/);
    expect(() => net.forward(Tensor.zeros([3, 8, 8]))).toThrow(/\[batch, 3, height, width\], not \[3, 8, 8\]/);
    for (const image of [null, 'cat.png', patternImage(0, 0)])
      expect(() => net.preprocess(image)).toThrow(/image must be/);
  }));

test.each([
  ['timm-basic', { 'config.json': { architecture: 'resnet18d' } }, /architecture 'resnet18d' is not supported/],
  ['timm-basic', { 'config.json': { architecture: 'resnet34' } }, /the weights lack 'layer1.2.conv1.weight'/],
  ['timm-basic', { 'config.json': { global_pool: 'max' } }, /global_pool 'max'/],
  ['timm-basic', { 'config.json': { model_args: { act_layer: 'silu' } } }, /act_layer 'silu'/],
  ['timm-basic', { 'config.json': { pretrained_cfg: { crop_mode: 'border' } } }, /crop_mode 'border'/],
  ['resnet-basic', { 'config.json': { hidden_act: 'gelu' } }, /hidden_act 'gelu'/],
  ['resnet-basic', { 'config.json': { model_type: 'vit' } }, /model_type 'vit'/],
  ['resnet-basic', { 'preprocessor_config.json': { resample: 1 } }, /resample 1/],
])('%s with %j is refused by name', (name, edits, message) =>
  expectRejection(ResNet.load(edit(name, edits)), 'FormatError', message),
);

test('quantized weights are refused', () =>
  expectRejection(ResNet.load(fixture('timm-basic'), { weights: 'q8_0' }), 'ArgumentError', /'q8_0' is not supported/));

test('the constructor points to load', () => {
  expect(() => new ResNet('timm/resnet18')).toThrow('use load');
});
