#include "autograd/formula.h"
#include "autograd/rules.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"

// Each formula here is called with its variables in the order g, a, b, c.
namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;

constexpr bool kKeepDim = true;

Tensor row_sums(const Tensor& rows) { return ops::sum(rows, {-1}, kKeepDim); }
Tensor row_means(const Tensor& rows) { return ops::mean(rows, {-1}, kKeepDim); }

}  // namespace

void pass_back(const saved::Softmax& /*op*/, const Step& step) {
  const Tensor output = step.output();
  const Tensor expected = row_sums(step.grad * output);
  static constexpr Formula kSoftmax = (g - b) * a;
  step.give(0, kSoftmax({step.grad, output, expected}));
}

void pass_back(const saved::LogSoftmax& /*op*/, const Step& step) {
  const Tensor output = ops::computable(step.output());
  const Tensor total = row_sums(step.grad);
  static constexpr Formula kLogSoftmax = g - Formula(kExp, a) * b;
  step.give(0, kLogSoftmax({step.grad, output, total}));
}

/// The statistics are computed again, so that the forward kernel need not keep them.
void pass_back(const saved::LayerNorm& op, const Step& step) {
  const Tensor input = ops::computable(step.input(0));
  const Tensor centered = op.centered ? input - row_means(input) : input;
  const Tensor scale = ops::apply(kRsqrt, row_means(centered * centered) + op.eps);
  const Tensor normalized = centered * scale;
  if (step.needs(0)) {
    const Tensor weight = step.input(1);
    const Tensor grad = weight.defined() ? step.grad * weight : step.grad;
    const Tensor shifted = op.centered ? grad - row_means(grad) : grad;
    const Tensor along = row_means(grad * normalized);
    static constexpr Formula kNorm = (g - a * b) * c;
    step.give(0, kNorm({shifted, normalized, along, scale}));
  }
  if (step.needs(1)) step.give(1, step.grad * normalized);
  step.give(2, step.grad);
}

}  // namespace fourlane::autograd
