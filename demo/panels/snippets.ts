/** The playground's examples, by title. The first runs when the page opens. */
export const SNIPPETS = {
  Tensors: `// A scope deletes the tensors that are made in it.
scope(() => {
  const x = Tensor.from([[1, 2, 3], [-3, 0, 1]]);
  show(F.softmax(x), 'softmax');

  // A row and a column broadcast to a matrix.
  const across = Tensor.linspace(-16, 16, 96);
  const down = Tensor.linspace(-5, 5, 30).unsqueeze(1);
  const squared = across.square().add(down.square());
  show(squared.sqrt().mul(1.5).cos(), 'ripples');
});`,

  Ownership: `// Every result is yours to delete. Run this a few times,
// and watch the count of live tensors.
const a = Tensor.randn([3, 4]);
const b = a.relu();
show(b, 'b');

a.delete();
// b.delete();`,

  Attention: `scope(() => {
  const tokens = F.rope(Tensor.ones([1, 1, 32, 64]));

  // With the identity as values, the result is the weights.
  const values = Tensor.eye(32).reshape(1, 1, 32, 32);
  const weights = F.scaledDotProductAttention(
    tokens, tokens, values, { causal: true },
  );
  show(weights.squeeze().sqrt(), 'who attends to whom');
});`,

  Gradients: `scope(() => {
  const x = Tensor.linspace(-2, 2, 5);
  x.requiresGrad = true;
  const y = F.gelu(x);
  const [slope] = grad(y.sum(), [x]);

  show(x, 'x');
  show(y, 'gelu(x)');
  show(slope, 'its slope');
});`,

  Imports: `// Any entry can be imported, and is fetched only then.
import { abs, rfft } from 'fourlane/fft';

// The last expression is shown: 3 cycles in 16 samples.
scope(() => {
  const wave = Tensor.arange(16).mul((3 * Math.PI) / 8).cos();
  return abs(rfft(wave)).round();
});`,

  Errors: `// An error names the op and the values,
// and the scope still cleans up.
scope(() => {
  const a = Tensor.ones([2, 3]);
  const b = Tensor.ones([4, 5]);
  show(a.matmul(b));
});`,
};
