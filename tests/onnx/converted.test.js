require('./support/cases').testCases('converted.json');
