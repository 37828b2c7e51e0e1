/** What every host is asked to do: start, multiply on all threads, and survive an error thrown in C++. */
export async function compute({ F, Tensor, info, memory, ready, scope }, options) {
  await ready(options);
  const result = scope(() => {
    const halves = Tensor.full([256, 256], 0.5);
    let error;
    try {
      F.matmul(halves, Tensor.ones([3, 3]));
    } catch (thrown) {
      error = thrown.name;
    }
    return { error, products: [...new Set(F.matmul(halves, halves).toTypedArray())] };
  });
  return { ...info(), ...result, alive: memory().tensors };
}

/** The same, and then a call into a binary that an entry brings. */
export async function solve(fourlane, linalg, options) {
  const { Tensor, memory, scope } = fourlane;
  const computed = await compute(fourlane, options);
  const result = scope(() => {
    const b = Tensor.from([4, 3]);
    let singular;
    try {
      linalg.solve(Tensor.ones([2, 2]), b);
    } catch (thrown) {
      singular = thrown.name;
    }
    return { singular, solution: linalg.solve(Tensor.from([2, 1, 1, 1], { shape: [2, 2] }), b).toArray() };
  });
  return { ...computed, ...result, alive: memory().tensors };
}

/** The same with another entry's binary. */
export async function transform(fourlane, fft, options) {
  const { Tensor, memory, scope } = fourlane;
  const computed = await compute(fourlane, options);
  const spectrum = scope(() =>
    fft
      .rfft(Tensor.from([1, 2, 3, 4]))
      .toArray()
      .flat(),
  );
  return { ...computed, spectrum, alive: memory().tensors };
}

/** Puts the outcome on the page, where the test reads it. */
export async function show(outcome) {
  const output = document.createElement('output');
  output.textContent = JSON.stringify(await outcome.catch(({ name, message }) => ({ name, message })));
  document.body.append(output);
}
