#include "ops/reductions/reduce.h"

#include <cmath>
#include <cstdlib>

#include "core/graph.h"
#include "kernels/reduce.h"
#include "ops/elementwise/elementwise.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::Reduction;

/// The axes, from the longest stride to the shortest.
Dims memory_order(const Layout& layout) {
  Dims order;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    int place = order.size();
    while (place > 0 && std::abs(layout.strides[order[place - 1]]) < std::abs(layout.strides[axis])) --place;
    order.insert(place, axis);
  }
  return order;
}

/// Folds `axes` of a tensor that is not empty, and keeps them with size 1. The result has the accumulator's dtype.
Tensor fold(Reduction reduction, const Tensor& input, AxisSet axes) {
  const NoGrad no_grad;
  // A transposed tensor is folded as it lies in memory.
  Dims order = memory_order(input.layout());
  if (!input.layout().permuted(order).is_contiguous()) order = Dims::iota(input.rank());
  const DType dtype = is_half(input.dtype()) ? DType::kFloat32 : input.dtype();
  Tensor values = contiguous_as(input.view(input.layout().permuted(order)), dtype);

  // Each run of neighbouring axes is one pass, innermost first.
  Shape shape = values.shape();
  for (int end = shape.size(); end > 0; --end) {
    const int inner = element_count(shape.slice(end, shape.size()));
    int length = 1;
    for (; end > 0 && (axes.contains(order[end - 1]) || shape[end - 1] == 1); --end)
      length *= std::exchange(shape[end - 1], 1);
    if (length == 1) continue;
    Tensor folded = Tensor::empty(shape, kernels::accumulator_of(dtype));
    kernels::reduce(reduction, folded.data(), values.data(), values.dtype(), {folded.size() / inner, length, inner});
    values = std::move(folded);
  }

  Dims inverse = order;
  for (int axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
  const Tensor result = values.view(values.layout().permuted(inverse));
  return values.storage().get() == input.storage().get() ? clone(result) : contiguous(result);
}

Tensor reduce(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim, DType dtype) {
  const AxisSet axes = AxisSet::of(dims, input.rank());
  const bool is_extreme = reduction == Reduction::kMax || reduction == Reduction::kMin;
  if (is_extreme && axes.count(input.shape()) == 0) {
    fail(ErrorKind::kShape, "shape {} has no elements along dims {}, so there is no extreme", input.shape(), dims);
  }
  Tensor output = input.size() > 0
                      ? to(fold(reduction, widened(input), axes), dtype)
                      : full(axes.reduce(input.shape(), true), reduction == Reduction::kProd ? 1 : 0, dtype);
  if (reduction == Reduction::kSum) {
    output = record(saved::Sum{}, std::move(output), {input});
  } else {
    output = record(is_extreme ? SavedOp(saved::Extreme{dims}) : saved::Prod{dims}, std::move(output), {input});
  }

  return keepdim ? output : reshape(output, axes.reduce(input.shape(), false));
}

Tensor accumulate(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim,
                  std::optional<DType> dtype) {
  if (dtype && is_packed(*dtype)) fail(ErrorKind::kDType, "the result cannot be {}", *dtype);
  const DType result = dtype.value_or(is_float(input.dtype()) ? input.dtype() : DType::kInt64);
  return reduce(reduction, dtype ? to(input, *dtype) : input, dims, keepdim, result);
}

Tensor extreme(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim) {
  return reduce(reduction, input, dims, keepdim, plain_dtype(input.dtype()));
}

Tensor test_truth(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim) {
  const Tensor result = reduce(reduction, to(input.detached(), DType::kBool), dims, keepdim, DType::kBool);
  // PyTorch keeps uint8 here, from the days before it had bool.
  return input.dtype() == DType::kUint8 ? to(result, DType::kUint8) : result;
}

}  // namespace

Tensor sum(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  return accumulate(Reduction::kSum, input, dims, keepdim, dtype);
}

Tensor prod(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  return accumulate(Reduction::kProd, input, dims, keepdim, dtype);
}

Tensor mean(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(input.dtype());
  if (!is_float(result)) fail(ErrorKind::kDType, "needs a float dtype, not {}; pass { dtype: 'float32' }", result);
  const Tensor total = sum(to(input, result), dims, keepdim, traits(result).compute);
  return to(total / AxisSet::of(dims, input.rank()).count(input.shape()), result);
}

Tensor amax(const Tensor& input, const Dims& dims, bool keepdim) {
  return extreme(Reduction::kMax, input, dims, keepdim);
}

Tensor amin(const Tensor& input, const Dims& dims, bool keepdim) {
  return extreme(Reduction::kMin, input, dims, keepdim);
}

Tensor any(const Tensor& input, const Dims& dims, bool keepdim) {
  return test_truth(Reduction::kSum, input, dims, keepdim);
}

Tensor all(const Tensor& input, const Dims& dims, bool keepdim) {
  return test_truth(Reduction::kProd, input, dims, keepdim);
}

Tensor fold_extreme(Elementwise pick, const Tensor& input) {
  const Tensor values = contiguous_as(input, DType::kFloat32);
  const bool is_max = pick == Elementwise::kPickMax;
  Tensor result = is_max ? amax(values, {}) : amin(values, {});
  if (!std::isnan(item(result)) && item(result) != 0) return result;
  // With NaN, or zeros of both signs, the order of the elements decides.
  const int chosen = kernels::last_picked(values.data<float>(), values.size(), is_max);

  return clone(reshape(narrow(reshape(values, {-1}), 0, chosen, 1), {}));
}

}  // namespace fourlane::ops
