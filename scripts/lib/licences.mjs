// The web entries and the extensions' binaries hold other people's code; its licences go with it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { EXTENSIONS, inRoot, manifest } from './project.mjs';
import { noticeOf } from './toolchain.mjs';

const installed = (name, file) => inRoot('node_modules', name, file);
const read = (name, file) => readFileSync(installed(name, file), 'utf8');

/** For each package that brings no licence file: the sources whose first comments hold all its notices. */
const NOTICES_IN_SOURCES = { '@bufbuild/protobuf': ['dist/esm/wire/binary-encoding.js', 'dist/esm/wire/varint.js'] };

/** That licence asks to be handed on whole. Its terms are the same for all, so TypeScript's copy serves. */
function apacheTerms() {
  const [terms] = /Apache License[^]*END OF TERMS AND CONDITIONS/.exec(read('typescript', 'LICENSE.txt'));
  return `${terms.replaceAll('\r', '')}\n`;
}

function licenceOf(name) {
  if (existsSync(installed(name, 'LICENSE'))) return read(name, 'LICENSE');
  if (!(name in NOTICES_IN_SOURCES)) throw new Error(`${name} brings no LICENSE; say where its notices are.`);
  const { license } = JSON.parse(read(name, 'package.json'));
  const notices = NOTICES_IN_SOURCES[name].map((file) => {
    const [comment] = /^\/\/ Copyright.*\n(\/\/.*\n)+/.exec(read(name, file));
    return comment.replace(/^\/\/ ?/gm, '');
  });
  return [`${license}\n`, ...notices, ...(license.includes('Apache-2.0') ? [apacheTerms()] : [])].join('\n');
}

export function writeLicences() {
  const texts = Object.keys(manifest.dependencies).map((name) => `${name}\n\n${licenceOf(name)}`);
  const libraries = new Set(Object.values(EXTENSIONS).flatMap(({ libraries }) => libraries));
  writeFileSync(inRoot('dist/web/LICENSES.txt'), [...texts, ...[...libraries].map(noticeOf)].join('\n\n'));
}
