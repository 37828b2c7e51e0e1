const { testFamily } = require('./support/family.js');

testFamily('distances');
