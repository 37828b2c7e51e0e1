const { examples, falseClaims } = require('./support/examples');
const { packedApp } = require('./support/packed');

jest.setTimeout(600_000);
const app = packedApp();

test.each(examples('downloads a model'))('the example at %s gives what its comments claim', async (_, code) => {
  expect(await falseClaims(app, code)).toEqual([]);
});
