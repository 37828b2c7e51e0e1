#include "ops/reductions/statistics.h"

#include <algorithm>
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

Tensor power(const Tensor& base, double exponent) {
  return exponent == 0.5 ? apply(Elementwise::kSqrt, base) : apply(Elementwise::kPow, base, exponent);
}

// In two passes, so that a large mean costs no accuracy.
Tensor unrounded_variance(const Tensor& input, const Dims& dims, bool keepdim, double correction) {
  const Tensor x = computable(input);
  const double count = AxisSet::of(dims, x.rank()).count(x.shape());
  return sum(apply(Elementwise::kSquare, x - mean(x, dims, true)), dims, keepdim) / std::max(count - correction, 0.0);
}

Tensor unrounded_norm(const Tensor& x, double p, const Dims& dims, bool keepdim) {
  if (p == 2) return power_flat_at_zero(sum(apply(Elementwise::kSquare, x), dims, keepdim), 0.5);
  // The sign is there for its gradient of zero.
  if (p == 0)
    return sum(where(apply(Elementwise::kNe, x, 0), Tensor::number(1), apply(Elementwise::kSign, x)), dims, keepdim);
  const Tensor sizes = apply(Elementwise::kAbs, x);
  if (p == 1) return sum(sizes, dims, keepdim);
  if (std::isinf(p)) return (p > 0 ? amax : amin)(sizes, dims, keepdim);
  if (p < 0 && AxisSet::of(dims, x.rank()).count(x.shape()) == 0) {
    fail(ErrorKind::kShape, "a norm with p {} needs elements, and shape {} has none", p, x.shape());
  }
  return power_flat_at_zero(sum(power_flat_at_zero(sizes, p), dims, keepdim), 1 / p);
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

Tensor norm(const Tensor& input, double p, const Dims& dims, bool keepdim) {
  require_between(p, "p", -INFINITY, INFINITY);
  return to(unrounded_norm(computable(input), p, dims, keepdim), input.dtype());
}

Tensor logsumexp(const Tensor& input, const Dims& dims, bool keepdim) {
  const DType dtype = is_float(input.dtype()) ? input.dtype() : DType::kFloat32;
  const Tensor x = to(input, traits(dtype).compute);
  Tensor shift = Tensor::number(0);
  if (x.size() > 0) {
    const Tensor greatest = amax(x.detached(), dims, true);
    shift = where(apply(Elementwise::kIsInf, greatest), shift, greatest);
  }
  const Tensor total = apply(Elementwise::kLog, sum(apply(Elementwise::kExp, x - shift), dims, true)) + shift;
  return to(reshape(total, AxisSet::of(dims, x.rank()).reduce(x.shape(), keepdim)), dtype);
}

bool allclose(const Tensor& a, const Tensor& b, double rtol, double atol, bool equal_nan) {
  require_between(rtol, "rtol", 0, INFINITY);
  require_between(atol, "atol", 0, INFINITY);
  if (!a.is_number() && !b.is_number()) require_same_dtype(a, b, "the second tensor");
  const NoGrad no_grad;
  const DType given = (a.is_number() ? b : a).dtype();
  const DType dtype = is_float(given) ? traits(given).compute : DType::kFloat64;
  const Tensor x = to(a, dtype);
  const Tensor y = to(b, dtype);
  // Integers beyond 2^53 may differ though their doubles do not, so without a tolerance only equality counts.
  Tensor close = apply(Elementwise::kEq, a, b);
  if (rtol > 0 || atol > 0) {
    const Tensor error = apply(Elementwise::kAbs, x - y);
    const Tensor within = apply(Elementwise::kLe, error, apply(Elementwise::kAbs, y) * rtol + atol);
    close = close + within * apply(Elementwise::kIsFinite, error);
  }
  if (equal_nan) close = close + apply(Elementwise::kIsNaN, x) * apply(Elementwise::kIsNaN, y);
  return item(all(close, {})) != 0;
}

}  // namespace fourlane::ops
