#include <algorithm>
#include <array>

#include "autograd/rules.h"
#include "ops/elementwise/elementwise.h"
#include "ops/networks/attention_operands.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::autograd {
namespace {

using ops::AttentionOperands;

constexpr int kQuery = 0;
constexpr int kKey = 1;
constexpr int kValue = 2;
constexpr int kMask = 3;

Tensor zeros_like_heads(const Tensor& model, const Shape& shape) {
  Tensor zeros = ops::empty_heads_like(model, shape);
  std::fill_n(zeros.data<float>(), zeros.size(), 0.0F);
  return zeros;
}

void pass_by_kernel(const AttentionOperands& operands, const Step& step) {
  const auto& [query, key, value, mask, op, batch] = operands;
  const std::array<Tensor, 4> sums{zeros_like_heads(query, batch.then({query.dim(-2), query.dim(-1)})),
                                   zeros_like_heads(key, operands.shape_by_heads(key)),
                                   zeros_like_heads(value, operands.shape_by_heads(value)),
                                   step.needs(kMask) ? ops::zeros(mask.shape(), DType::kFloat32) : Tensor()};
  kernels::attend_backward(operands.job(step.output()),
                           {step.grad.strided(), sums[kQuery].strided(), sums[kKey].strided(), sums[kValue].strided(),
                            operands.over_scores(sums[kMask])});
  for (int index = kQuery; index <= kMask; ++index) step.give(index, sums[index]);
}

/// The share of `count` queries from `first` on, in recorded ops.
void pass_block(const AttentionOperands& operands, const Step& step, int first, int count) {
  const auto& [query, key, value, mask, op, batch] = operands;
  const auto give_shared = [&](int index, const Tensor& shared, const Tensor& scores, const Tensor& rows) {
    if (!step.needs(index)) return;
    step.give(index,
              ops::matmul(ops::transpose(operands.grouped(scores, shared), -1, -2), operands.grouped(rows, shared)));
  };
  const auto give_rows = [&](int index, const Tensor& rows) {
    if (count < step.grad.dim(-2) && ops::has_rows(step.input_shape(index))) {
      step.give_rows(index, first, rows);
    } else {
      step.give(index, rows);
    }
  };
  const Tensor grad = ops::narrow(step.grad, -2, first, count);
  const Tensor weights = operands.weights(first, count);
  give_shared(kValue, value, operands.dropped(weights, first), grad);
  Tensor slopes = operands.dropped(operands.times(grad, ops::transpose(value, -1, -2)), first);
  slopes = slopes - ops::sum(slopes * weights, {-1}, true);
  slopes = slopes * weights;
  give_rows(kMask, slopes);
  give_rows(kQuery, operands.times(slopes, key) * op.scale);
  give_shared(kKey, key, slopes, ops::narrow(query, -2, first, count) * op.scale);
}

}  // namespace

void pass_back(const saved::Attention& op, const Step& step) {
  const std::array<Tensor, 4> inputs{step.input(kQuery), step.input(kKey), step.input(kValue), step.input(kMask)};
  const Shape batch = step.grad.shape().slice(0, step.grad.rank() - 2);
  const AttentionOperands operands{inputs[kQuery], inputs[kKey], inputs[kValue], inputs[kMask], op, batch};
  if (op.statistics && !grad_enabled()) {
    pass_by_kernel(operands, step);
    return;
  }
  // A graph of the gradient would hold every block anyway.
  const int queries = step.grad.dim(-2);
  const int block = grad_enabled() ? queries : operands.block_size();
  int first = 0;
  do {  // No queries give zeros.
    const int count = std::min(block, queries - first);
    pass_block(operands, step, first, count);
    first += count;
  } while (first < queries);
}

}  // namespace fourlane::autograd
