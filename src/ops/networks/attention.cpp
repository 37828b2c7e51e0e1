#include "ops/networks/attention.h"

#include <cmath>
#include <limits>

#include "core/graph.h"
#include "kernels/attention.h"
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

Shape leading_shape(const Tensor& input) { return input.shape().slice(0, input.rank() - 2); }

/// The leading sizes of the result. Heads that groups of query heads share count as broadcast.
Shape result_batch(const Tensor& query, const Tensor& key, const Tensor& value) {
  Shape batch = leading_shape(query);
  for (const Tensor* operand : {&key, &value}) {
    Shape shape = leading_shape(*operand);
    if (!shape.empty() && query.rank() > 2 && shape.back() > 1 && query.dim(-3) > shape.back()) {
      if (query.dim(-3) % shape.back() != 0) {
        fail(ErrorKind::kShape, "{} key or value heads do not divide {} query heads", shape.back(), query.dim(-3));
      }
      shape.back() = 1;
    }
    batch = broadcast_shapes(batch, shape);
  }
  return batch;
}

/// Each head of `input` repeated for the query heads that share it.
Tensor repeat_heads(const Tensor& input, const Shape& batch) {
  if (input.rank() == 2 || input.dim(-3) == 1 || input.dim(-3) == batch.back()) return input;
  const Shape matrix{input.dim(-2), input.dim(-1)};
  Shape leading = leading_shape(input);
  const int heads = element_count(leading);
  const Tensor repeated =
      expand(reshape(input, Shape{heads, 1}.then(matrix)), Shape{heads, batch.back() / leading.back()}.then(matrix));
  leading.back() = batch.back();
  return reshape(repeated, leading.then(matrix));
}

/// From differentiable ops, with the whole score matrix: for gradients, float64 and empty operands.
Tensor attend_composed(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask, bool causal,
                       double scale, const Shape& batch) {
  const Tensor hidden = Tensor::number(kHidden);
  const Tensor zero = Tensor::number(0);
  Tensor scores = matmul(query * scale, transpose(repeat_heads(key, batch), -1, -2));
  if (mask.defined()) scores = mask.dtype() == DType::kBool ? where(mask, scores, hidden) : scores + mask;
  const int queries = query.dim(-2);
  const int keys = key.dim(-2);
  if (causal) {
    const Tensor last_visible = unsqueeze(arange(keys - queries, keys, 1, DType::kInt32), 1);
    scores = where(apply(Elementwise::kLe, arange(0, keys, 1, DType::kInt32), last_visible), scores, hidden);
  }
  const Tensor values = repeat_heads(value, batch);
  if (keys == 0 || !(mask.defined() || (causal && queries > keys))) return matmul(softmax(scores, -1), values);
  const Tensor is_blind = apply(Elementwise::kEq, amax(scores.detached(), {-1}, true), hidden);
  return matmul(where(is_blind, zero, softmax(where(is_blind, zero, scores), -1)), values);
}

Tensor with_float_rows(const Tensor& input) {
  return input.dtype() == DType::kFloat32 && input.stride(-1) == 1 ? input : contiguous_as(input, DType::kFloat32);
}

kernels::Strided broadcast(const Tensor& input, const Shape& shape) {
  return {input.storage()->data(), input.dtype(), input.layout().broadcast_to(shape)};
}

/// Broadcast to `batch`, except for shared heads.
kernels::Strided heads_of(const Tensor& input, Shape batch) {
  if (input.rank() > 2) batch.back() = input.dim(-3);
  return broadcast(input, batch.then({input.dim(-2), input.dim(-1)}));
}

/// If the queries are a view of [..., tokens, heads, size], the result lies that way too, so that merging its
/// heads again needs no copy.
Tensor empty_like_queries(const Tensor& query, Shape shape) {
  if (query.rank() == 2 || query.stride(-3) >= query.stride(-2)) return Tensor::empty(shape, DType::kFloat32);
  std::swap(shape[shape.size() - 3], shape[shape.size() - 2]);
  return transpose(Tensor::empty(shape, DType::kFloat32), -3, -2);
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask, bool causal,
                 std::optional<double> scale) {
  if (std::min({query.rank(), key.rank(), value.rank()}) < 2 || query.dim(-1) != key.dim(-1) ||
      key.dim(-2) != value.dim(-2)) {
    fail(ErrorKind::kShape, "needs query [..., L, E], key [..., S, E] and value [..., S, V], not {}, {} and {}",
         query.shape(), key.shape(), value.shape());
  }
  require_float(query, "query");
  const DType dtype = std::max(product_dtype(query, key), product_dtype(query, value));
  const DType compute = traits(dtype).compute;
  const Shape batch = result_batch(query, key, value);
  const Shape scores_shape = batch.then({query.dim(-2), key.dim(-2)});
  Tensor addition = mask;
  if (mask.defined()) {
    if (is_integer(mask.dtype())) fail(ErrorKind::kDType, "mask must be bool or float, not {}", mask.dtype());
    if (broadcast_shapes(mask.shape(), scores_shape) != scores_shape) require_shape(mask, scores_shape, "mask");
    if (is_float(mask.dtype())) addition = to(mask, compute);
  }
  const double factor = scale.value_or(1 / std::sqrt(std::max(query.dim(-1), 1)));

  if (compute == DType::kFloat64 || is_recording({query, key, value, mask}) ||
      std::min({query.size(), key.size(), value.size()}) == 0) {
    return to(
        attend_composed(to(query, compute), to(key, compute), to(value, compute), addition, causal, factor, batch),
        dtype);
  }
  const Tensor queries = with_float_rows(query);
  const Tensor keys = with_float_rows(key);
  const Tensor values = with_float_rows(value);
  const Tensor output = empty_like_queries(query, batch.then({query.dim(-2), value.dim(-1)}));
  const kernels::Strided strided_mask = mask.defined() ? broadcast(addition, scores_shape) : output.strided();
  kernels::attend({output.strided(), heads_of(queries, batch), heads_of(keys, batch), heads_of(values, batch),
                   mask.defined() ? &strided_mask : nullptr, static_cast<float>(factor), causal});
  return to(output, dtype);
}

}  // namespace fourlane::ops
