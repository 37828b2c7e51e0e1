#pragma once

#include "core/tensor.h"
#include "ops/products/products.h"

namespace fourlane::ops {

/// activation(input ⋆ weight + bias + residual), for [batch, channels, height, width] or one image. `stride`,
/// `padding` and `dilation` have two entries each. `bias` and `residual` are optional.
Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride, const Dims& padding,
              const Dims& dilation, int groups, Activation activation = {}, const Tensor& residual = {});

}  // namespace fourlane::ops
