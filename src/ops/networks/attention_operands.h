#pragma once

#include "core/graph.h"
#include "core/tensor.h"
#include "kernels/attention.h"

namespace fourlane::ops {

/// The checked operands of an attention, in their compute type, for the op and its gradient rule.
struct AttentionOperands {
  const Tensor& query;
  const Tensor& key;
  const Tensor& value;
  const Tensor& mask;
  const saved::Attention& op;
  Shape batch;  ///< The leading sizes of the result.

  // For the kernels, which take float32 that is not empty.

  [[nodiscard]] kernels::Attention job(const Tensor& output) const;
  /// The shape of a key or a value once it is broadcast to `batch`, except for shared heads.
  [[nodiscard]] Shape shape_by_heads(const Tensor& operand) const;
  /// `like_mask`, broadcast to the scores. It may be undefined.
  [[nodiscard]] kernels::Strided over_scores(const Tensor& like_mask) const;

  // For everything else: recorded ops, on `count` queries from `first` on.

  /// How many queries to take at a time, to hold few scores.
  [[nodiscard]] int block_size() const;
  [[nodiscard]] kernels::Dropout dropout() const;
  /// Before dropout.
  [[nodiscard]] Tensor weights(int first, int count) const;
  /// `scores` times the dropout's factors.
  [[nodiscard]] Tensor dropped(const Tensor& scores, int first) const;
  /// `rows` of each query head, with those of the heads that share a head of `shared` in one matrix.
  [[nodiscard]] Tensor grouped(const Tensor& rows, const Tensor& shared) const;
  /// `rows` of each query head times its head of `shared`.
  [[nodiscard]] Tensor times(const Tensor& rows, const Tensor& shared) const;
};

/// If `model` is a view of [..., tokens, heads, size], the result lies that way too, so that merging its heads again
/// needs no copy.
Tensor empty_heads_like(const Tensor& model, Shape shape);

/// Whether a mask, or a query, has a row of its own for each query.
inline bool has_rows(const Shape& shape) { return shape.size() >= 2 && shape[shape.size() - 2] > 1; }

}  // namespace fourlane::ops
