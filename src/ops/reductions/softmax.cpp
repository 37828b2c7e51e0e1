#include "ops/reductions/softmax.h"

#include "core/graph.h"
#include "kernels/softmax.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

Tensor along_last_axis(const Tensor& input, bool take_log) {
  const NoGrad no_grad;
  if (input.size() == 0) return clone(input);
  if (input.dtype() == DType::kFloat64) {
    const Tensor shifted = input - amax(input, {-1}, true);
    const Tensor weights = apply(Elementwise::kExp, shifted);
    const Tensor total = sum(weights, {-1}, true);
    return take_log ? shifted - apply(Elementwise::kLog, total) : weights / total;
  }
  const Tensor rows = contiguous_as(input, DType::kFloat32);
  const bool overwrites = !take_log && rows.storage().get() != input.storage().get();
  const Tensor output = overwrites ? rows : Tensor::empty(input.shape(), DType::kFloat32);
  const int length = input.rank() > 0 ? input.dim(-1) : 1;
  kernels::softmax(output.data<float>(), rows.data<float>(), input.size() / length, length, take_log);
  return to(output, input.dtype());
}

Tensor normalize_exponentials(bool take_log, const Tensor& input, int dim, std::optional<DType> dtype) {
  const int axis = wrap_axis(dim, input.rank());
  const Tensor values = to(input, dtype.value_or(input.dtype()));
  require_float(values, "the input");
  if (axis < input.rank() - 1) {
    return contiguous(transpose(normalize_exponentials(take_log, transpose(values, axis, -1), -1, {}), axis, -1));
  }
  return record(take_log ? SavedOp(saved::LogSoftmax{}) : saved::Softmax{}, along_last_axis(values, take_log),
                {values});
}

}  // namespace

Tensor softmax(const Tensor& input, int dim, std::optional<DType> dtype) {
  return normalize_exponentials(false, input, dim, dtype);
}

Tensor log_softmax(const Tensor& input, int dim, std::optional<DType> dtype) {
  return normalize_exponentials(true, input, dim, dtype);
}

}  // namespace fourlane::ops
