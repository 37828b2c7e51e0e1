// Fetches and makes what a run needs: the peers, fourlane's builds and the model files.
import { createWriteStream, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { toolsFolder } from '../../scripts/lib/cache.mjs';
import { ensureDependencies } from '../../scripts/lib/dependencies.mjs';
import { run, say, which } from '../../scripts/lib/process.mjs';
import { inRoot } from '../../scripts/lib/project.mjs';
import { binaryName, buildFor, isFourlane } from './libraries.mjs';

export const modelsFolder = join(toolsFolder, 'bench');

const readManifest = (...folder) => JSON.parse(readFileSync(inRoot('bench', ...folder, 'package.json'), 'utf8'));
export const peerVersions = readManifest().dependencies;

async function installPeers() {
  const isInstalled = ([name, version]) =>
    existsSync(inRoot('bench/node_modules', name)) && readManifest('node_modules', name).version === version;
  if (Object.entries(peerVersions).every(isInstalled)) return;
  say('Installing the peers in bench/node_modules');
  const options = { cwd: inRoot('bench'), shell: process.platform === 'win32', quiet: true };
  await run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], options);
}

function binariesOf({ libraries, threadCounts, build, compile }) {
  const own = compile ? libraries.filter(isFourlane) : [];
  return own.flatMap((library) => threadCounts.map((threads) => binaryName(buildFor(library, build), threads)));
}

export async function setUp(runs) {
  await ensureDependencies();
  await installPeers();
  const binaries = runs.flatMap(binariesOf);
  if (binaries.length > 0) await run(process.execPath, [inRoot('scripts/build.mjs'), ...binaries]);
}

function fromHub(repository, folder, names) {
  const download = (name) => async (path) => {
    const url = `${process.env.HF_ENDPOINT ?? 'https://huggingface.co'}/${repository}/resolve/main/${name}`;
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    await pipeline(response.body, createWriteStream(path));
  };
  return Object.fromEntries(names.map((name) => [`${folder}/${name}`, download(name)]));
}

const byPython = (script, argumentsFor) => async (path) => {
  const python = process.env.PYTHON ?? which('python3') ?? 'python';
  try {
    await run(python, [inRoot(script), ...argumentsFor(path)], { quiet: true });
  } catch (cause) {
    const cure = `Set PYTHON to an interpreter that has the packages named at the top of ${script}.`;
    throw new Error(`${cure}\n${cause.message}`, { cause });
  }
};

const withRandomWeights = (name) => ({
  [`random/${name}.onnx`]: byPython('bench/export_random.py', (path) => [name, path]),
});

/** A published model, and beside it the folder of its export. */
const withExport = (repository, folder, names) => ({
  ...fromHub(repository, folder, ['config.json', 'model.safetensors', ...names]),
  [`${folder}-onnx`]: byPython('bench/export_tasks.py', (path) => [repository, path]),
});
const WRITER_FILES = ['generation_config.json', 'tokenizer.json', 'tokenizer_config.json'];

const RESNET = 'timm/resnet18.a1_in1k';
const MODEL_FILES = {
  miniLm: {
    ...fromHub('sentence-transformers/all-MiniLM-L6-v2', 'minilm', [
      ...['config.json', 'modules.json', 'sentence_bert_config.json', '1_Pooling/config.json'],
      ...['tokenizer.json', 'tokenizer_config.json', 'model.safetensors'],
    ]),
    ...fromHub('Xenova/all-MiniLM-L6-v2', 'minilm', ['onnx/model.onnx', 'onnx/model_quantized.onnx']),
  },
  resNet: {
    ...fromHub(RESNET, 'resnet18', ['config.json', 'model.safetensors']),
    'resnet18.onnx': byPython('bench/export_resnet.py', (path) => [RESNET, path]),
  },
  piper: fromHub('rhasspy/piper-voices', 'piper', ['en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx']),
  kokoro: fromHub('onnx-community/Kokoro-82M-v1.0-ONNX', 'kokoro', ['onnx/model_quantized.onnx']),
  mobileNet: withRandomWeights('mobilenet'),
  vit: withRandomWeights('vit'),
  lstm: withRandomWeights('lstm'),
  decoder: withRandomWeights('decoder'),
  whisper: withExport('openai/whisper-tiny', 'whisper', [...WRITER_FILES, 'preprocessor_config.json']),
  t5: withExport('google-t5/t5-small', 't5', WRITER_FILES),
  vitBase: withExport('google/vit-base-patch16-224', 'vit-base', ['preprocessor_config.json']),
  smolLm: {
    'smollm2-135m-q4_0.gguf': byPython('scripts/to_gguf.py', (path) => [
      'HuggingFaceTB/SmolLM2-135M-Instruct',
      path,
      'Q4_0',
    ]),
  },
};

/** Puts a model's files in the cache. Each gets its name only once it is whole. */
export async function ensureModel(model) {
  for (const [name, make] of Object.entries(MODEL_FILES[model])) {
    const path = join(modelsFolder, name);
    if (existsSync(path)) continue;
    say(`Getting ${path} (needed once)`);
    mkdirSync(dirname(path), { recursive: true });
    await make(`${path}.part`);
    renameSync(`${path}.part`, path);
  }
}
