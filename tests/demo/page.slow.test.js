const { readdirSync } = require('node:fs');
const { basename, join } = require('node:path');
const { demoSite } = require('./support');

// One build of the site and one browser serve all the files of panels/. `-t '^search'` runs one of them.
const visit = demoSite();
for (const file of readdirSync(join(__dirname, 'panels'))) {
  describe(basename(file, '.js'), () => require(`./panels/${file}`)(visit));
}
