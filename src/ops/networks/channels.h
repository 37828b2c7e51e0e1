#pragma once

#include "core/tensor.h"

// Ops with a parameter per channel, which is axis 1. A norm's `weight` and `bias` are optional.
namespace fourlane::ops {

/// Gradients reach `mean` and `variance` too, so a layer that trains passes the batch's own.
Tensor batch_norm(const Tensor& input, const Tensor& mean, const Tensor& variance, const Tensor& weight,
                  const Tensor& bias, double eps);
Tensor group_norm(const Tensor& input, int groups, const Tensor& weight, const Tensor& bias, double eps);
/// `weight` has one slope (a number too), or one per channel.
Tensor prelu(const Tensor& input, const Tensor& weight);

}  // namespace fourlane::ops
