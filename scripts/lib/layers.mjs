// The layers of docs/architecture.md. ESLint holds the folders of js/ to them, and `checkLayers` the rest.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { ENTRIES, inRoot } from './project.mjs';

/** Each may use those before it. */
const CPP_LAYERS = ['base', 'simd', 'runtime', 'kernels', 'core', 'ops', 'autograd', 'bindings'];
const CORE_ENTRY_LAYERS = ['runtime', 'tensor', 'functional', 'sparse', 'quantized', 'autograd'];

/** The files and folders within a folder of js/. Each may use those before it, and one that is not named none of them. */
const PARTS = {
  support: ['sources', 'hub'],
  nn: ['layers', 'optim', 'lora', 'internals', 'index'],
  // `format` comes late, so that all that runs a graph stays free of the file format.
  onnx: 'operators step constants passes program format functions compile loading model index'.split(' '),
  models: [
    'kinds config labels options turns hub',
    'quantization weights tuning loading model',
    'tokenizer images blocks networks families generation',
    'text speech vision pipelines index',
  ].flatMap((line) => line.split(' ')),
};

/** What an extension may include besides its own files: headers that need nothing linked. */
const FOR_EXTENSIONS = ['base', 'simd', 'extensions'];

const OTHER_ENTRIES = Object.keys(ENTRIES).filter((name) => name !== 'index');

/** Each pattern matches a folder or file of js/, as seen from a file that lies `depth` folders below it. */
function restrictions(folder, patterns) {
  return [1, 2, 3, 4].map((depth) => ({
    files: [`js/${folder}/${'*/'.repeat(depth - 1)}*.ts`],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: patterns.map(({ target, ...rest }) => ({ regex: `^(\\.\\./){${depth}}${target}`, ...rest })) },
      ],
    },
  }));
}

const anyOf = (names) => `(${names.join('|')})`;

/** ESLint's configuration for the layers. */
export const LAYER_RULES = [
  ...CORE_ENTRY_LAYERS.flatMap((folder, place) =>
    restrictions(folder, [
      {
        target: anyOf([...CORE_ENTRY_LAYERS.slice(place + 1), ...OTHER_ENTRIES, 'support', 'index', 'internals']),
        message: `js/${folder} may use only the layers before it in docs/architecture.md.`,
      },
    ]),
  ),
  ...[...OTHER_ENTRIES, 'support'].flatMap((folder) =>
    restrictions(folder, [
      {
        target: anyOf([...CORE_ENTRY_LAYERS, 'internals', 'members', 'errors']),
        allowTypeImports: true,
        message: 'Import the core from js/index.ts, or this entry would bundle a second runtime.',
      },
      {
        target: `${anyOf(OTHER_ENTRIES.filter((name) => name !== folder))}/${folder === 'support' ? '' : '(?!index)'}`,
        message: 'An entry uses another through its index.ts alone, and js/support uses none.',
      },
    ]),
  ),
];

const filesIn = (folder, pattern) =>
  readdirSync(inRoot(folder), { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => pattern.test(file));

function wrongIncludes(file) {
  const [folder] = file.split('/');
  const allowed = folder === 'extensions' ? FOR_EXTENSIONS : CPP_LAYERS.slice(0, CPP_LAYERS.indexOf(folder) + 1);
  const includes = [...readFileSync(inRoot('src', file), 'utf8').matchAll(/^#include "((\w+)\/.*)"/gm)];
  return includes.filter((match) => !allowed.includes(match[2])).map((match) => `src/${file} includes ${match[1]}`);
}

function wrongImports(folder, file) {
  const placeOf = (path) => PARTS[folder].indexOf(path.split(/[./]/)[0]);
  return [...readFileSync(inRoot('js', folder, file), 'utf8').matchAll(/(?:from |import[ (])'(\..*?)'/g)]
    .map(([, path]) => posix.join(posix.dirname(file), path))
    .filter((path) => placeOf(path) > placeOf(file))
    .map((path) => `js/${folder}/${file} imports ${path}`);
}

/** Throws if a file of src/, or of a folder of `PARTS`, uses a layer that it may not. */
export function checkLayers() {
  const faults = [
    ...filesIn('src', /\.(h|cpp)$/).flatMap(wrongIncludes),
    ...Object.keys(PARTS).flatMap((folder) =>
      filesIn(`js/${folder}`, /\.ts$/).flatMap((file) => wrongImports(folder, file)),
    ),
  ];
  if (faults.length > 0) throw new Error(`These break the layers of docs/architecture.md:\n${faults.join('\n')}`);
}
