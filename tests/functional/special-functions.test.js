const { testFamily } = require('./support/family.js');

testFamily('special_functions');
