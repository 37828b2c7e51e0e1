#include "ops/reductions/reduce.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/graph.h"
#include "kernels/reduce.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/fold.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using kernels::Reduction;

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

/// `reduce` of `input` as `cast`, which is not held whole unless a gradient needs its node.
Tensor reduce_cast(Reduction reduction, const Tensor& input, DType cast, const Dims& dims, bool keepdim, DType dtype) {
  if (input.dtype() == cast || input.size() == 0 || (is_recording({input}) && is_float(cast))) {
    return reduce(reduction, to(input, cast), dims, keepdim, dtype);
  }
  return to(
      reduce_term(reduction, {input}, dims, keepdim, [&](auto operands) { return to(operands[0].detached(), cast); }),
      dtype);
}

Tensor accumulate(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim,
                  std::optional<DType> dtype) {
  if (dtype && is_packed(*dtype)) fail(ErrorKind::kDType, "the result cannot be {}", *dtype);
  const DType result = dtype.value_or(is_float(input.dtype()) ? input.dtype() : DType::kInt64);
  return reduce_cast(reduction, input, dtype.value_or(input.dtype()), dims, keepdim, result);
}

Tensor extreme(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim) {
  return reduce(reduction, input, dims, keepdim, plain_dtype(input.dtype()));
}

Tensor test_truth(Reduction reduction, const Tensor& input, const Dims& dims, bool keepdim) {
  const Tensor result = reduce_cast(reduction, input, DType::kBool, dims, keepdim, DType::kBool);
  // PyTorch keeps uint8 here, from the days before it had bool.
  return input.dtype() == DType::kUint8 ? to(result, DType::kUint8) : result;
}

}  // namespace

Tensor reduce_term(Reduction reduction, std::initializer_list<TensorRef> operands, const Dims& dims, bool keepdim,
                   Term term) {
  Shape shape;
  for (const Tensor& operand : operands) shape = broadcast_shapes(shape, operand.shape());
  if (is_recording(operands) || std::ranges::count(shape, 0) > 0) {
    std::array<Tensor, kMostTermOperands> whole;
    std::ranges::copy(operands, whole.begin());
    const Tensor terms = expand(term(std::span(whole).first(operands.size())), shape);
    return reduce(reduction, terms, dims, keepdim, kernels::accumulator_of(terms.dtype()));
  }
  const AxisSet axes = AxisSet::of(dims, shape.size());
  return reshape(fold_term(reduction, operands, shape, axes, term), axes.reduce(shape, keepdim));
}

Tensor sum(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  return accumulate(Reduction::kSum, input, dims, keepdim, dtype);
}

Tensor prod(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  return accumulate(Reduction::kProd, input, dims, keepdim, dtype);
}

Tensor mean(const Tensor& input, const Dims& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(input.dtype());
  if (!is_float(result)) fail(ErrorKind::kDType, "needs a float dtype, not {}; pass { dtype: 'float32' }", result);
  const Tensor total = reduce_cast(Reduction::kSum, input, result, dims, keepdim, traits(result).compute);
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
