#include "ops/networks/layer_norm.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "core/graph.h"
#include "kernels/layer_norm.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"

namespace fourlane::ops {
namespace {

/// All are contiguous; `input` is [rows, size]. The others and the result have its compute type.
Tensor normalize_rows(const Tensor& input, const Tensor& weight, const Tensor& bias, double eps, bool centered) {
  const Tensor rows = to(input, traits(input.dtype()).compute);
  if (rows.dtype() == DType::kFloat64) {
    Tensor output = centered ? rows - mean(rows, {1}, true) : rows;
    output = output * apply(Elementwise::kRsqrt, mean(output * output, {1}, true) + eps);
    if (weight.defined()) output = output * weight;
    return bias.defined() ? output + bias : output;
  }
  Tensor output = Tensor::empty(rows.shape(), DType::kFloat32);
  if (output.size() > 0) {
    kernels::normalize_rows(output.data<float>(), rows.data<float>(), rows.dim(0), rows.dim(1),
                            {weight.data_or_null<float>(), bias.data_or_null<float>(), eps, centered});
  }
  return output;
}

/// Halves and float64 need temporaries, so they go a few rows at a time.
Tensor normalize_in_blocks(const Tensor& rows, const Tensor& weight, const Tensor& bias, double eps, bool centered) {
  constexpr int kBlockElements = 1 << 15;
  const NoGrad no_grad;
  if (rows.dtype() == DType::kFloat32) return normalize_rows(rows, weight, bias, eps, centered);
  Tensor output = Tensor::empty(rows.shape(), rows.dtype());
  for (int first = 0, count = 0; first < rows.dim(0); first += count) {
    count = std::min(divide_up(kBlockElements, rows.dim(1)), rows.dim(0) - first);
    copy_into(narrow(output, 0, first, count),
              normalize_rows(narrow(rows, 0, first, count), weight, bias, eps, centered));
  }
  return output;
}

Tensor normalize_trailing(const Tensor& input, const Shape& normalized_shape, const Tensor& weight, const Tensor& bias,
                          double eps, bool centered) {
  require_float(input, "the input");
  const int leading = input.rank() - normalized_shape.size();
  if (normalized_shape.empty() || leading < 0 || input.shape().slice(leading, input.rank()) != normalized_shape) {
    fail(ErrorKind::kShape, "the input's shape {} does not end in normalizedShape {}", input.shape(), normalized_shape);
  }
  const DType compute = traits(input.dtype()).compute;
  const int size = element_count(normalized_shape);
  const auto flat_parameter = [&](const Tensor& parameter, const char* name) {
    if (!parameter.defined()) return parameter;
    require_shape(parameter, normalized_shape, name);
    require_float(parameter, name);
    if (traits(parameter.dtype()).compute != compute) {
      fail(ErrorKind::kDType, "{} is {}, but the input is {}", name, parameter.dtype(), input.dtype());
    }
    return reshape(contiguous_as(parameter, compute), {size});
  };
  const Tensor scale = flat_parameter(weight, "weight");
  const Tensor shift = flat_parameter(bias, "bias");
  // The graph saves a half as it is, not a widened copy.
  const Tensor rows = reshape(contiguous(input), {size > 0 ? input.size() / size : 0, size});
  const Tensor output = normalize_in_blocks(rows, scale, shift, eps, centered);
  return reshape(record(saved::LayerNorm{eps, centered}, output, {rows, scale, shift}), input.shape());
}

}  // namespace

Tensor layer_norm(const Tensor& input, const Shape& normalized_shape, const Tensor& weight, const Tensor& bias,
                  double eps) {
  return normalize_trailing(input, normalized_shape, weight, bias, eps, true);
}

Tensor rms_norm(const Tensor& input, const Shape& normalized_shape, const Tensor& weight, std::optional<double> eps) {
  const double machine_epsilon = input.dtype() == DType::kFloat64 ? 0x1p-52 : 0x1p-23;
  return normalize_trailing(input, normalized_shape, weight, {}, eps.value_or(machine_epsilon), false);
}

}  // namespace fourlane::ops
