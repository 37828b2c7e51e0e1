#include "ops/reductions/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

using Fold = kernels::Reduction;

Tensor power(const Tensor& base, double exponent) {
  return exponent == 0.5 ? apply(Elementwise::kSqrt, base) : apply(Elementwise::kPow, base, exponent);
}

/// outer(a - b), in one pass.
Tensor of_difference(Elementwise outer, const Tensor& a, const Tensor& b) {
  const std::array<FusedOp, 2> function{{{Elementwise::kSub, false, {0, 1}}, {outer, false, {2}}}};
  return apply_fused(function, std::array<TensorRef, 2>{a, b});
}

// In two passes, so that a large mean costs no accuracy.
Tensor unrounded_variance(const Tensor& input, const Dims& dims, bool keepdim, double correction) {
  require_float(input, "input");
  const double count = AxisSet::of(dims, input.rank()).count(input.shape());
  const Tensor center = mean(input, dims, true, traits(input.dtype()).compute);
  const auto squared_deviation = [](auto x) { return of_difference(Elementwise::kSquare, computable(x[0]), x[1]); };
  return reduce_term(Fold::kSum, {input, center}, dims, keepdim, squared_deviation) / std::max(count - correction, 0.0);
}

/// What a norm folds of each element.
Tensor norm_term(const Tensor& x, double p) {
  if (p == 2) return apply(Elementwise::kSquare, x);
  // The sign is there for its gradient of zero.
  if (p == 0) return where(apply(Elementwise::kNe, x, 0), Tensor::number(1), apply(Elementwise::kSign, x));
  const Tensor sizes = apply(Elementwise::kAbs, x);
  return p == 1 || std::isinf(p) ? sizes : power_flat_at_zero(sizes, p);
}

}  // namespace

Tensor power_flat_at_zero(const Tensor& base, double exponent) {
  if (!is_recording({base})) return power(base, exponent);
  // Zeros are kept out of the recorded power, whose infinite slope would turn a zero gradient into NaN.
  const Tensor is_zero = apply(Elementwise::kEq, base, 0);
  return where(is_zero, Tensor::number(exponent > 0 ? 0 : INFINITY),
               power(where(is_zero, Tensor::number(1), base), exponent));
}

Tensor variance(const Tensor& input, const Dims& dims, bool keepdim, double correction) {
  return to(unrounded_variance(input, dims, keepdim, correction), input.dtype());
}

Tensor standard_deviation(const Tensor& input, const Dims& dims, bool keepdim, double correction) {
  return to(power_flat_at_zero(unrounded_variance(input, dims, keepdim, correction), 0.5), input.dtype());
}

Tensor norm_of(std::initializer_list<TensorRef> operands, double p, const Dims& dims, bool keepdim, Term vector) {
  const Fold fold = !std::isinf(p) ? Fold::kSum : (p > 0 ? Fold::kMax : Fold::kMin);
  const Tensor folded = reduce_term(fold, operands, dims, keepdim, [&](auto x) { return norm_term(vector(x), p); });
  return p == 0 || p == 1 || std::isinf(p) ? folded : power_flat_at_zero(folded, 1 / p);
}

Tensor unrounded_norm(const Tensor& input, double p, const Dims& dims, bool keepdim) {
  require_between(p, "p", -INFINITY, INFINITY);
  require_float(input, "input");
  if (p < 0 && !std::isinf(p) && AxisSet::of(dims, input.rank()).count(input.shape()) == 0) {
    fail(ErrorKind::kShape, "a norm with p {} needs elements, and shape {} has none", p, input.shape());
  }
  return norm_of({input}, p, dims, keepdim, [](auto x) { return computable(x[0]); });
}

Tensor norm(const Tensor& input, double p, const Dims& dims, bool keepdim) {
  return to(unrounded_norm(input, p, dims, keepdim), input.dtype());
}

Tensor logsumexp(const Tensor& input, const Dims& dims, bool keepdim) {
  const DType dtype = is_float(input.dtype()) ? input.dtype() : DType::kFloat32;
  const DType compute = traits(dtype).compute;
  Tensor shift = Tensor::number(0);
  if (input.size() > 0) {
    const Tensor greatest = to(amax(input.detached(), dims, true), compute);
    shift = where(apply(Elementwise::kIsInf, greatest), shift, greatest);
  }
  const auto weight = [&](auto x) { return of_difference(Elementwise::kExp, to(x[0], compute), x[1]); };
  const Tensor total = apply(Elementwise::kLog, reduce_term(Fold::kSum, {input, shift}, dims, true, weight)) + shift;
  return to(reshape(total, AxisSet::of(dims, input.rank()).reduce(input.shape(), keepdim)), dtype);
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan) {
  require_between(rtol, "rtol", 0, INFINITY);
  require_between(atol, "atol", 0, INFINITY);
  if (!a.is_number() && !b.is_number()) require_same_dtype(a, b, "the second tensor");
  const NoGrad no_grad;
  const DType given = (a.is_number() ? b : a).dtype();
  const DType dtype = is_float(given) ? traits(given).compute : DType::kFloat64;
  const auto is_close = [&](std::span<const Tensor> pair) {
    const Tensor x = to(pair[0], dtype);
    const Tensor y = to(pair[1], dtype);
    // Integers beyond 2^53 may differ though their doubles do not, so without a tolerance only equality counts.
    Tensor close = apply(Elementwise::kEq, pair[0], pair[1]);
    if (rtol > 0 || atol > 0) {
      const Tensor error = of_difference(Elementwise::kAbs, x, y);
      const Tensor within = apply(Elementwise::kLe, error, apply(Elementwise::kAbs, y) * rtol + atol);
      close = close + within * apply(Elementwise::kIsFinite, error);
    }
    return equal_nan ? close + apply(Elementwise::kIsNaN, x) * apply(Elementwise::kIsNaN, y) : close;
  };
  return item(reduce_term(Fold::kProd, {a, b}, {}, false, is_close)) != 0;
}

}  // namespace fourlane::ops
