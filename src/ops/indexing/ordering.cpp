#include "ops/indexing/ordering.h"

#include <cmath>

#include "core/graph.h"
#include "kernels/lookup.h"
#include "kernels/order.h"
#include "ops/indexing/indexing.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::Order;

int size_along(const Tensor& input, int dim) {
  const int axis = wrap_axis(dim, input.rank());
  return input.rank() == 0 ? 1 : input.dim(axis);
}

// The indices of the first `count` elements along `dim`.
Tensor first_indices(const Tensor& input, int dim, int count, Order order) {
  const int axis = wrap_axis(dim, input.rank());
  if (input.rank() == 0) return zeros({}, DType::kInt64);
  Shape shape = input.shape();
  shape[axis] = count;
  Tensor indices = Tensor::empty(shape, DType::kInt64);
  if (indices.size() > 0) {
    kernels::rank_rows(transpose(indices, axis, -1).strided(), transpose(input.detached(), axis, -1).strided(), order);
  }
  return indices;
}

// Values are gathered, which also sends their gradient to the right elements.
Ranked with_values(const Tensor& input, int dim, const Tensor& indices) {
  return {gather(input, dim, indices), indices};
}

Tensor extreme_index(const Tensor& input, int dim, bool largest) {
  if (size_along(input, dim) == 0) fail(ErrorKind::kShape, "dim {} of shape {} is empty", dim, input.shape());
  return first_indices(input, dim, 1, largest ? Order::kDescending : Order::kAscendingNanFirst);
}

// A number takes the dtype of `sorted` where it can, so that one search copies no long sequence.
DType search_dtype(const Tensor& sorted, const Tensor& values) {
  const DType dtype = plain_dtype(sorted.dtype());
  if (!values.is_number()) return promote(dtype, values.dtype());
  const double value = item(values);
  const bool fits = value == std::floor(value) && value >= static_cast<double>(traits(dtype).min) &&
                    value < static_cast<double>(traits(dtype).max);
  return fits || is_float(dtype) ? dtype : promote(dtype, values.dtype());
}

}  // namespace

Tensor argsort(const Tensor& input, int dim, bool descending) {
  return first_indices(input, dim, size_along(input, dim), descending ? Order::kDescending : Order::kAscending);
}

Ranked sort(const Tensor& input, int dim, bool descending) {
  return with_values(input, dim, argsort(input, dim, descending));
}

Ranked topk(const Tensor& input, int k, int dim, bool largest) {
  require_numbers(input);
  require_between(k, "k", 0, size_along(input, dim));
  return with_values(input, dim, first_indices(input, dim, k, largest ? Order::kDescending : Order::kAscending));
}

Tensor arg_extreme(const Tensor& input, std::optional<int> dim, bool keepdim, bool largest) {
  require_numbers(input);
  const Tensor index = extreme_index(dim ? input : flatten(input), dim.value_or(0), largest);
  return reshape(index, AxisSet::of(dim ? Dims{*dim} : Dims{}, input.rank()).reduce(input.shape(), keepdim));
}

Ranked extreme(const Tensor& input, int dim, bool keepdim, bool largest) {
  const Ranked kept = with_values(input, dim, extreme_index(input, dim, largest));
  const Shape shape = AxisSet::of({dim}, input.rank()).reduce(input.shape(), keepdim);
  return {reshape(kept.values, shape), reshape(kept.indices, shape)};
}

Tensor select_ranks(const Tensor& input, std::span<const double> ranks) {
  require_numbers(input);
  require_rank(input, "input", 1);
  for (const double rank : ranks) require_between(rank, "a rank", 0, input.dim(-1) - 1);
  Shape shape = input.shape();
  shape[input.rank() - 1] = static_cast<int>(ranks.size());
  Tensor indices = Tensor::empty(shape, DType::kInt64);
  if (indices.size() > 0) kernels::select_ranks(indices.data<int64_t>(), widened(input).strided(), ranks);
  return indices;
}

Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool right) {
  require_rank(sorted, "sortedSequence", 1);
  const int last = sorted.rank() - 1;
  if (last > 0 && (values.rank() != sorted.rank() || values.shape().slice(0, last) != sorted.shape().slice(0, last))) {
    fail(ErrorKind::kShape, "values {} and sortedSequence {} may differ only in their last axis", values.shape(),
         sorted.shape());
  }
  const NoGrad no_grad;
  const DType dtype = search_dtype(sorted, values);
  const DType compute = traits(dtype).compute;
  const Tensor rows = contiguous_as(to(sorted, dtype), compute);
  const Tensor sought = contiguous_as(to(values, dtype), compute);
  Tensor places = Tensor::empty(values.shape(), DType::kInt64);
  kernels::search_sorted(places.data<int64_t>(), rows.data(), rows.dim(-1), sought.data(), sought.size(),
                         last > 0 ? sought.dim(-1) : sought.size(), compute, right);
  return places;
}

}  // namespace fourlane::ops
