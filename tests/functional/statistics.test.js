const { testFamily } = require('./support/family.js');

testFamily('statistics');
