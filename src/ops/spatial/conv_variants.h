#pragma once

#include <optional>

#include "core/tensor.h"
#include "ops/products/products.h"

// Convolutions that are composed from conv2d and its adjoints. A list of sizes has one entry, or one per spatial axis.
namespace fourlane::ops {

/// conv1d or conv2d, by the number of spatial `axes`. No `padding` means 'same'.
Tensor convolve(int axes, const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride,
                const std::optional<Dims>& padding, const Dims& dilation, int groups, Activation activation = {},
                const Tensor& residual = {});

/// `weight` is [in, out / groups, height, width]. `bias` is optional.
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias, const Dims& stride,
                        const Dims& padding, const Dims& output_padding, const Dims& dilation, int groups);

}  // namespace fourlane::ops
