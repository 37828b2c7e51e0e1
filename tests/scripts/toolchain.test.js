const { standInMachine } = require('./machine');

const machine = standInMachine();
const findToolchain = () => machine.call('toolchain.mjs', 'findToolchain');
const inCache = (path) => machine.path('cache/fourlane', path);
const emcc = (version) => `echo "emcc (Emscripten gcc/clang-like replacement) ${version} (abc)"`;

const CONDA = 'mkdir -p "$5/bin"; cd "$5/bin"; touch emcc cmake wasm-opt; chmod +x *';
const EMSDK = {
  cmake: '',
  git: 'mkdir -p "$6"',
  python3: 'cd "$(dirname "$1")"; mkdir -p node/22.16.0_64bit upstream/emscripten; touch upstream/emscripten/emcc.py',
};

test.each(['4.0.9', '4.0.10', '5.0.0'])('emcc %s on PATH is used as it is', async (version) => {
  machine.install({ emcc: emcc(version), cmake: '', micromamba: CONDA });
  expect((await findToolchain()).PATH).toBe(machine.path('bin'));
  expect(machine.calls()).toEqual(['emcc --version']);
});

test('an emcc without CMake is explained', async () => {
  machine.install({ emcc: emcc('4.0.9') });
  await expect(findToolchain()).rejects.toThrow('needs CMake on PATH');
});

test.each(['micromamba', 'mamba', 'conda'])('past an old emcc, %s installs the pinned versions once', async (conda) => {
  machine.install({ emcc: emcc('3.1.6'), [conda]: CONDA, ...EMSDK });
  await findToolchain();
  const env = await findToolchain();
  expect(env.PATH.split(':')[0]).toBe(inCache('emscripten-4.0.9/bin'));
  expect(env.EM_BINARYEN_ROOT).toBe(inCache('binaryen-121'));
  const create = (name) => `${conda} create -y -q -p ${inCache(name)} --override-channels -c conda-forge`;
  expect(machine.calls().filter((call) => !call.startsWith('emcc'))).toEqual([
    `${create('emscripten-4.0.9')} emscripten=4.0.9 cmake ninja`,
    `${create('binaryen-121')} binaryen=121`,
  ]);
});

test('an installation that broke off is begun again', async () => {
  machine.install({ micromamba: `${CONDA}; exit 1` });
  await expect(findToolchain()).rejects.toThrow('ended with 1');
  machine.install({ micromamba: CONDA });
  await findToolchain();
  expect(machine.calls().filter((call) => call.includes('emscripten=4.0.9'))).toHaveLength(2);
});

test('without conda, the official emsdk is installed once', async () => {
  machine.install(EMSDK);
  await findToolchain();
  const env = await findToolchain();
  const emsdk = inCache('emsdk-4.0.9');
  expect(env.PATH.split(':').slice(0, 2)).toEqual([`${emsdk}/upstream/emscripten`, `${emsdk}/node/22.16.0_64bit/bin`]);
  expect(env.EM_CONFIG).toBe(`${emsdk}/.emscripten`);
  expect(machine.calls()).toEqual([
    `git clone --quiet --depth=1 --branch=4.0.9 https://github.com/emscripten-core/emsdk.git ${emsdk}`,
    `python3 ${emsdk}/emsdk.py install 4.0.9`,
    `python3 ${emsdk}/emsdk.py activate 4.0.9`,
  ]);
});

describe('Eigen', () => {
  const findEigen = () => machine.call('toolchain.mjs', 'findLibrary.bind(null, "eigen")');
  const headersIn = (folder) => `mkdir -p "${folder}/Eigen"; touch "${folder}/Eigen/Core"`;

  test('comes from conda-forge, once', async () => {
    machine.install({ micromamba: headersIn('$5/include/eigen3') });
    await findEigen();
    expect(await findEigen()).toBe(inCache('eigen-5.0.1/include/eigen3'));
    expect(machine.calls()).toEqual([expect.stringMatching(/^micromamba create .* -c conda-forge eigen=5\.0\.1$/)]);
  });

  test('without conda, comes from its own repository, once', async () => {
    machine.install({ git: headersIn('$6') });
    await findEigen();
    const folder = inCache('eigen-source-5.0.1');
    expect(await findEigen()).toBe(folder);
    expect(machine.calls()).toEqual([
      `git clone --quiet --depth=1 --branch=5.0.1 https://gitlab.com/libeigen/eigen.git ${folder}`,
    ]);
  });
});

test('a bare machine is told what to install', async () => {
  await expect(findToolchain()).rejects.toThrow('micromamba, mamba or conda on PATH, or else Python and CMake');
});
