const { testFamily } = require('./support/family.js');

testFamily('arrangement');
