#include "ops/reductions/scan.h"

#include "core/graph.h"
#include "kernels/scan.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

// As in PyTorch, the running value has 64 bits whatever the dtype.
Tensor scan(bool multiplies, const Tensor& input, int dim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(is_float(input.dtype()) ? input.dtype() : DType::kInt64);
  if (result == DType::kBool || is_packed(result)) fail(ErrorKind::kDType, "dtype cannot be {}", result);
  const int axis = wrap_axis(dim, input.rank());
  const Tensor x = to(input, result);
  if (x.size() <= 1) return clone(x);
  const Tensor totals = writable_copy(x, is_float(result) ? DType::kFloat64 : DType::kInt64);
  kernels::scan(totals.data(), totals.dtype(), {size_between(x.shape(), 0, axis), x.dim(axis), totals.stride(axis)},
                multiplies);

  return record(multiplies ? SavedOp(saved::Cumprod{axis}) : saved::Cumsum{axis}, to(totals, result), {x});
}

}  // namespace

Tensor cumsum(const Tensor& input, int dim, std::optional<DType> dtype) { return scan(false, input, dim, dtype); }

Tensor cumprod(const Tensor& input, int dim, std::optional<DType> dtype) { return scan(true, input, dim, dtype); }

}  // namespace fourlane::ops
