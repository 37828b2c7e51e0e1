#pragma once

#include <optional>

#include "core/tensor.h"

// Inputs are [batch, channels, height, width] or one image. A list of sizes has one entry or two.
namespace fourlane::ops {

/// An empty `stride` is the kernel's size.
Tensor max_pool2d(const Tensor& input, const Dims& kernel, const Dims& stride, const Dims& padding,
                  const Dims& dilation, bool ceil_mode);
Tensor avg_pool2d(const Tensor& input, const Dims& kernel, const Dims& stride, const Dims& padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int> divisor_override);
Tensor adaptive_avg_pool2d(const Tensor& input, const Dims& size);

}  // namespace fourlane::ops
