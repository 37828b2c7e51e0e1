const { testCases } = require('./support/cases');

describe('convolutions, pools, norms and resizing', () => testCases('spatial.json'));
describe('recurrent layers', () => testCases('recurrent.json'));
