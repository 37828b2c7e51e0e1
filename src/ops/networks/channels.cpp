#include "ops/networks/channels.h"

#include <array>

#include "ops/elementwise/elementwise.h"
#include "ops/networks/layer_norm.h"
#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

// A value for each channel of `input`, in its dtype, and shaped to broadcast against it.
Tensor per_channel(const Tensor& input, const Tensor& values, const char* name) {
  require_float(values, name);
  require_shape(values, {input.dim(1)}, name);
  Shape shape = Shape::filled(input.rank() - 1, 1);
  shape[0] = input.dim(1);
  return reshape(to(values, input.dtype()), shape);
}

// The same, or the number `fallback` for an argument that was left out.
Tensor per_channel_or(double fallback, const Tensor& input, const Tensor& values, const char* name) {
  return values.defined() ? per_channel(input, values, name) : Tensor::number(fallback);
}

Tensor scale_and_shift(const Tensor& input, const Tensor& scale, const Tensor& shift) {
  static constexpr std::array<FusedOp, 2> kFunction{
      {{Elementwise::kMul, false, {0, 1}}, {Elementwise::kAdd, false, {3, 2}}}};
  return apply_fused(kFunction, std::array<TensorRef, 3>{input, scale, shift});
}

}  // namespace

Tensor batch_norm(const Tensor& input, const Tensor& mean, const Tensor& variance, const Tensor& weight,
                  const Tensor& bias, double eps) {
  require_rank(input, "input", 2);
  const Tensor x = computable(input);
  const Tensor deviation = apply(Elementwise::kSqrt, per_channel(x, variance, "variance") + eps);
  const Tensor scale = per_channel_or(1, x, weight, "weight") / deviation;
  const Tensor shift = per_channel_or(0, x, bias, "bias") - per_channel(x, mean, "mean") * scale;
  return to(scale_and_shift(x, scale, shift), input.dtype());
}

Tensor group_norm(const Tensor& input, int groups, const Tensor& weight, const Tensor& bias, double eps) {
  require_rank(input, "input", 2);
  if (groups < 1 || input.dim(1) % groups != 0) {
    fail(ErrorKind::kShape, "the channels of {} do not divide into {} groups", input.shape(), groups);
  }
  const Tensor x = computable(input);
  const int size = size_between(x.shape(), 1, x.rank()) / groups;
  Tensor output = reshape(layer_norm(reshape(x, {x.dim(0), groups, size}), {size}, {}, {}, eps), x.shape());
  if (weight.defined() || bias.defined()) {
    output = scale_and_shift(output, per_channel_or(1, x, weight, "weight"), per_channel_or(0, x, bias, "bias"));
  }
  return to(output, input.dtype());
}

Tensor prelu(const Tensor& input, const Tensor& weight) {
  if (weight.is_number()) return apply(Elementwise::kPrelu, input, weight);
  require_same_dtype(input, weight, "weight");
  require_rank(weight, "weight", 0, 1);
  const bool is_shared = weight.size() == 1 || input.rank() < 2;
  if (is_shared && weight.rank() == 1) require_shape(weight, {1}, "weight");
  return apply(Elementwise::kPrelu, input, is_shared ? reshape(weight, {}) : per_channel(input, weight, "weight"));
}

}  // namespace fourlane::ops
