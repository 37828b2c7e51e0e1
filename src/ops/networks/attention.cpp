#include "ops/networks/attention.h"

#include <cmath>

#include "ops/networks/attention_operands.h"
#include "ops/products/products.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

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

Tensor with_plain_rows(const Tensor& input, DType dtype) {
  return input.dtype() == dtype && input.stride(-1) == 1 ? input : contiguous_as(input, dtype);
}

/// From plain ops: for float64 and empty operands.
void attend_by_blocks(const AttentionOperands& operands, const Tensor& output) {
  const NoGrad no_grad;
  for (int first = 0, count = 0; first < output.dim(-2) && output.size() > 0; first += count) {
    count = std::min(operands.block_size(), output.dim(-2) - first);
    copy_into(narrow(output, -2, first, count),
              operands.times(operands.dropped(operands.weights(first, count), first), operands.value));
  }
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask, bool causal,
                 std::optional<double> scale, double dropout, Random& random) {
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
    if (is_float(mask.dtype()) && traits(mask.dtype()).compute != compute) addition = to(mask, compute);
  }
  require_between(dropout, "dropoutP", 0, 1);

  const Tensor queries = with_plain_rows(query, compute);
  const Tensor keys = with_plain_rows(key, compute);
  const Tensor values = with_plain_rows(value, compute);
  saved::Attention op{{}, {}, scale.value_or(1 / std::sqrt(std::max(query.dim(-1), 1))), dropout, causal};
  const AttentionOperands operands{queries, keys, values, addition, op, batch};
  const Tensor output = empty_heads_like(queries, batch.then({query.dim(-2), value.dim(-1)}));
  if (dropout > 0) {
    const int64_t rows = int64_t{element_count(batch)} * query.dim(-2);
    op.kept = Ref<Storage>(new Storage(kernels::kept_bytes(rows, key.dim(-2))));
    kernels::draw_kept(operands.dropout(), random, rows, key.dim(-2));
  }
  if (compute == DType::kFloat64 || std::min({query.size(), key.size(), value.size()}) == 0) {
    attend_by_blocks(operands, output);
  } else {
    if (is_recording({queries, keys, values, addition})) {
      op.statistics = Ref<Storage>(new Storage(kernels::statistics_bytes(element_count(batch), query.dim(-2))));
    }
    kernels::attend(operands.job(output));
  }
  return to(record(std::move(op), output, {queries, keys, values, addition}), dtype);
}

}  // namespace fourlane::ops
