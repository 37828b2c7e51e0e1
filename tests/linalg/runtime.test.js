// What needs a library of its own: a bound on memory, or one that has not started.
const MIB = 2 ** 20;

test.each(['inv', 'cholesky', 'lu', 'qr', 'svd', 'eigh', 'eig', 'pinv', 'matrixExp'])(
  '%s leaks nothing, wherever memory runs out',
  async (fn) => {
    jest.resetModules();
    const { memory, ready, scope, Tensor } = require('fourlane');
    const linalg = require('fourlane/linalg');
    await ready({ threads: 1, relaxedSimd: false, maxMemory: 4 * MIB });
    scope(() => {
      const a = Tensor.eye(60, { dtype: 'float64' }).add(Tensor.arange(60).div(1000));
      const run = () =>
        scope(() => [linalg[fn](a)].flatMap((x) => (x.shape ? x : Object.values(x))).map((x) => x.toArray()));
      const expected = run();
      const ballast = [];
      expect(() => {
        for (;;) ballast.push(Tensor.zeros([1024]));
      }).toThrow('cannot allocate');

      let [actual, failures] = [undefined, 0];
      for (; !actual; ballast.pop().delete()) {
        const { tensors, bytes } = memory();
        try {
          actual = run();
        } catch (error) {
          expect(error).toMatchObject({ name: 'OutOfMemoryError', message: expect.stringMatching(`^${fn}: `) });
          expect(memory()).toMatchObject({ tensors, bytes });
          failures++;
        }
      }
      expect(failures).toBeGreaterThan(5);
      expect(actual).toEqual(expected);
    });
  },
);

test('before ready, each function says so, whatever its arguments', () => {
  jest.resetModules();
  const functions = Object.entries(require('fourlane/linalg')).filter(([name]) => name !== 'LinAlgError');
  for (const [name, fn] of functions) expect(fn).toThrow(`${name}: call \`await ready()\``);
});
