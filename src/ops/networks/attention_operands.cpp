#include "ops/networks/attention_operands.h"

#include <algorithm>
#include <limits>

#include "ops/elementwise/elementwise.h"
#include "ops/products/products.h"
#include "ops/reductions/reduce.h"
#include "ops/reductions/softmax.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/ranges.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();
constexpr int kBlockScores = 1 << 14;
// Each block passes over all keys and values, which fewer queries would not repay.
constexpr int kLeastBlockQueries = 8;

kernels::Strided broadcast(const Tensor& input, const Shape& shape) {
  return {input.storage()->data(), input.dtype(), input.layout().broadcast_to(shape)};
}

}  // namespace

Tensor empty_heads_like(const Tensor& model, Shape shape) {
  if (model.rank() == 2 || model.stride(-3) >= model.stride(-2)) return Tensor::empty(shape, model.dtype());
  std::swap(shape[shape.size() - 3], shape[shape.size() - 2]);
  return transpose(Tensor::empty(shape, model.dtype()), -3, -2);
}

Shape AttentionOperands::shape_by_heads(const Tensor& operand) const {
  Shape shape = batch;
  if (operand.rank() > 2) shape.back() = operand.dim(-3);
  return shape.then({operand.dim(-2), operand.dim(-1)});
}

kernels::Strided AttentionOperands::over_scores(const Tensor& like_mask) const {
  if (!like_mask.defined()) return {nullptr, DType::kBool, Layout::contiguous({1, 1})};
  return broadcast(like_mask, batch.then({query.dim(-2), key.dim(-2)}));
}

kernels::Dropout AttentionOperands::dropout() const {
  return {op.dropout, op.kept ? static_cast<uint32_t*>(op.kept->data()) : nullptr};
}

kernels::Attention AttentionOperands::job(const Tensor& output) const {
  const auto heads_of = [&](const Tensor& operand) { return broadcast(operand, shape_by_heads(operand)); };
  return {output.strided(), heads_of(query),   heads_of(key),
          heads_of(value),  over_scores(mask), static_cast<float>(op.scale),
          op.causal,        dropout(),         op.statistics ? op.statistics->data() : nullptr};
}

int AttentionOperands::block_size() const {
  return std::max(kBlockScores / std::max(element_count(batch), 1) / std::max(key.dim(-2), 1), kLeastBlockQueries);
}

Tensor AttentionOperands::grouped(const Tensor& rows, const Tensor& shared) const {
  Tensor all = expand(rows, batch.then({rows.dim(-2), rows.dim(-1)}));
  if (shared.rank() == 2 || shared.dim(-3) == batch.back()) return all;
  Shape shape = batch;
  shape.back() = shared.dim(-3);
  return reshape(all, shape.then({batch.back() / shape.back() * rows.dim(-2), rows.dim(-1)}));
}

Tensor AttentionOperands::times(const Tensor& rows, const Tensor& shared) const {
  return reshape(matmul(grouped(rows, shared), shared), batch.then({rows.dim(-2), shared.dim(-1)}));
}

Tensor AttentionOperands::weights(int first, int count) const {
  const Tensor hidden = Tensor::number(kHidden);
  const Tensor zero = Tensor::number(0);
  Tensor scores = times(narrow(query, -2, first, count) * op.scale, transpose(key, -1, -2));
  if (mask.defined()) {
    const Tensor part = has_rows(mask.shape()) ? narrow(mask, -2, first, count) : mask;
    scores = mask.dtype() == DType::kBool ? where(part, scores, hidden) : scores + part;
  }
  const int keys = key.dim(-2);
  const int last_visible = keys - query.dim(-2) + first;
  if (op.causal) {
    const Tensor limits = unsqueeze(arange(last_visible, last_visible + count, 1, DType::kInt32), 1);
    scores = where(apply(Elementwise::kLe, arange(0, keys, 1, DType::kInt32), limits), scores, hidden);
  }
  if (keys == 0 || !(mask.defined() || (op.causal && last_visible < 0))) return softmax(scores, -1);
  const Tensor is_blind = apply(Elementwise::kEq, amax(scores.detached(), {-1}, true), hidden);
  scores = where(is_blind, zero, scores);
  scores = softmax(scores, -1);
  return where(is_blind, zero, scores);
}

Tensor AttentionOperands::dropped(const Tensor& scores, int first) const {
  if (op.dropout == 0 || scores.size() == 0) return scores;

  const Tensor kept = Tensor::empty(scores.shape(), DType::kFloat32);
  const int rows = scores.dim(-2);
  const int keys = scores.dim(-1);
  for (int head = 0; head < element_count(batch); ++head) {
    kernels::unpack_kept(kept.data<float>() + head * rows * keys, dropout(), int64_t{head} * query.dim(-2) + first,
                         rows, keys);
  }
  return scores * kept * dropout().gain();
}

}  // namespace fourlane::ops
