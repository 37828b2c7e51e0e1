#include <algorithm>

#include "autograd/formula.h"
#include "autograd/rules.h"
#include "base/arithmetic.h"
#include "kernels/layer_norm_backward.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"
#include "simd/vector.h"

// Each formula here is called with its variables in the order g, a, b, c.
namespace fourlane::autograd {
namespace {

using enum Elementwise;
using namespace variables;
using kernels::kRowsPerWeightSum;

constexpr bool kKeepDim = true;
// Rows that the kernel cannot read where they lie are copied, about this many elements at a time.
constexpr int kBlockElements = 1 << 15;

Tensor row_sums(const Tensor& rows) { return ops::sum(rows, {-1}, kKeepDim); }
Tensor row_means(const Tensor& rows) { return ops::mean(rows, {-1}, kKeepDim); }

void pass_norm_by_kernel(const saved::LayerNorm& op, const Step& step) {
  const Tensor input = step.input(0);
  const Tensor weight = step.needs(0) ? step.input(1) : Tensor();
  const int rows = input.dim(0);
  const int length = input.dim(1);
  const Tensor result = Tensor::empty(input.shape(), DType::kFloat32);
  const Tensor sums =
      step.needs(1) ? ops::zeros({divide_up(rows, kRowsPerWeightSum), round_up(length, simd::kLanes)}, DType::kFloat32)
                    : Tensor();
  const bool is_plain = input.dtype() == DType::kFloat32 && step.grad.is_contiguous();
  const int block = is_plain ? rows : round_up(divide_up(kBlockElements, length), kRowsPerWeightSum);
  for (int first = 0, count = 0; first < rows; first += count) {
    count = std::min(block, rows - first);
    const auto part = [&](const Tensor& all) {
      return ops::contiguous_as(ops::narrow(all, 0, first, count), DType::kFloat32);
    };
    float* const part_sums = sums.defined() ? sums.data<float>() + first / kRowsPerWeightSum * sums.dim(1) : nullptr;
    kernels::normalize_rows_backward({part(step.grad).data<float>(), part(result).data<float>(), part_sums},
                                     part(input).data<float>(), count, length,
                                     {weight.data_or_null<float>(), nullptr, op.eps, op.centered});
  }
  step.give(0, result);
  if (sums.defined()) step.give(1, ops::narrow(sums, 1, 0, length));
}

void pass_norm_by_ops(const saved::LayerNorm& op, const Step& step) {
  Tensor normalized = ops::computable(step.input(0));
  if (op.centered) normalized = normalized - row_means(normalized);
  const Tensor scale = ops::apply(kRsqrt, row_means(normalized * normalized) + op.eps);
  normalized = normalized * scale;
  if (step.needs(1)) step.give(1, step.grad * normalized);
  if (!step.needs(0)) return;
  const Tensor weight = step.input(1);
  Tensor grad = weight.defined() ? step.grad * weight : step.grad;
  const Tensor along = row_means(grad * normalized);
  if (op.centered) grad = grad - row_means(grad);
  static constexpr Formula kNorm = (g - a * b) * c;
  step.give(0, kNorm({grad, normalized, along, scale}));
}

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
  // First, because summing may copy the gradient.
  step.give(2, step.grad);
  if (!step.needs(0) && !step.needs(1)) return;
  const bool has_kernel = step.grad.dtype() == DType::kFloat32 && step.grad.size() > 0 && !grad_enabled();
  (has_kernel ? pass_norm_by_kernel : pass_norm_by_ops)(op, step);
}

}  // namespace fourlane::autograd
