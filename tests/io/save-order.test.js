const fs = require('node:fs');
const { join, relative } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Tensor } = require('fourlane');
const { inspect, save } = require('fourlane/io');
const { startProgram } = require('./network');
const { scratchFolder } = require('./support');

const newFolder = scratchFolder();
const NAME = 'file.safetensors';

/** Earlier steps are larger, so that they would finish later. */
function saveStep(path, step) {
  const tensor = Tensor.zeros([step < 3 ? 1_000_000 : 1]);
  const saved = save(path, tensor, { metadata: { step: String(step) } });
  tensor.delete();
  return saved;
}
const stepIn = async (path) => Number((await inspect(path)).metadata.step);

describe('of saves that overlap, the last wins', () => {
  test.each([
    ['one path', (folder) => join(folder, NAME)],
    ['a relative path', (folder) => relative(process.cwd(), join(folder, NAME))],
    ['a URL', (folder) => pathToFileURL(join(folder, NAME))],
    ['a link to the file', (folder) => join(folder, 'link.safetensors')],
    ['a link to the folder', (folder) => join(folder, 'here', NAME)],
  ])('through %s', async (_, spell) => {
    const folder = newFolder();
    const path = join(folder, NAME);
    fs.writeFileSync(path, '');
    fs.symlinkSync(NAME, join(folder, 'link.safetensors'));
    fs.symlinkSync('.', join(folder, 'here'));
    await Promise.all([saveStep(path, 1), saveStep(path, 2), saveStep(spell(folder), 3)]);
    expect(await stepIn(path)).toBe(3);
  });

  test('when an earlier one fails', async () => {
    const path = join(newFolder(), NAME);
    const rename = jest.spyOn(fs.promises, 'rename').mockRejectedValueOnce(new Error('no space left'));
    const results = await Promise.allSettled([1, 2, 3].map((step) => saveStep(path, step)));
    rename.mockRestore();
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'fulfilled']);
    expect(await stepIn(path)).toBe(3);
  });

  test('and goes where its path led at the call', async () => {
    const folder = newFolder();
    const cwd = jest.spyOn(process, 'cwd').mockReturnValue(folder);
    const saved = saveStep(NAME, 3);
    cwd.mockRestore();
    await saved;
    expect(await stepIn(join(folder, NAME))).toBe(3);
  });
});

test('a save goes through links to a file that is not there yet', async () => {
  const folder = newFolder();
  fs.symlinkSync(NAME, join(folder, 'best.safetensors'));
  fs.symlinkSync('best.safetensors', join(folder, 'last.safetensors'));
  await saveStep(join(folder, 'last.safetensors'), 3);
  expect(await stepIn(join(folder, NAME))).toBe(3);
});

test('a save keeps the permissions that the umask would take away', async () => {
  const path = join(newFolder(), NAME);
  fs.writeFileSync(path, '');
  fs.chmodSync(path, 0o666);
  await saveStep(path, 3);
  expect(fs.statSync(path).mode & 0o777).toBe(0o666);
});

describe('the next save', () => {
  test("leaves a running process's draft, and clears a killed one's", async () => {
    const folder = newFolder();
    const path = join(folder, NAME);
    const kill = await startProgram(`
      require('node:fs').promises.rename = () => new Promise(() => (console.log('written'), setInterval(() => {}, 1000)));
      await require('fourlane/io').save(${JSON.stringify(path)}, {});`);
    await saveStep(path, 3).finally(kill);
    expect(fs.readdirSync(folder)).toHaveLength(2);
    await saveStep(path, 3);
    expect(fs.readdirSync(folder)).toEqual([NAME]);
  });

  test('clears a draft of an unknown writer once it is old, and no other file', async () => {
    const folder = newFolder();
    const [old, fresh] = [1, 2].map((digit) => `.${digit}0000000-0000-4000-8000-000000000000.partial`);
    for (const name of [old, fresh, '.mine.partial']) fs.writeFileSync(join(folder, name), '');
    for (const name of [old, '.mine.partial']) fs.utimesSync(join(folder, name), 0, 0);
    await saveStep(join(folder, NAME), 3);
    expect(fs.readdirSync(folder).sort()).toEqual([fresh, '.mine.partial', NAME]);
  });
});
