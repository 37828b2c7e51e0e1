#pragma once

#include <optional>

#include "core/tensor.h"

namespace fourlane::ops {

/// Normalizes over the trailing axes, which have `normalized_shape`. `weight` and `bias` are optional.
Tensor layer_norm(const Tensor& input, const Shape& normalized_shape, const Tensor& weight, const Tensor& bias,
                  double eps);

/// `eps` defaults to the machine epsilon of the type that it computes in.
Tensor rms_norm(const Tensor& input, const Shape& normalized_shape, const Tensor& weight, std::optional<double> eps);

}  // namespace fourlane::ops
