#pragma once

#include "core/graph.h"
#include "core/tensor.h"

// A convolution ties together images, a weight and outputs. Its two adjoints, here, make one of the first two from
// the others. They check nothing, take float32 or float64 of rank 4, and need little memory beyond their result.
namespace fourlane::ops {

/// The transposed convolution: images of `shape`, to which each output adds through its window. `bias` is optional.
Tensor spread_outputs(const Tensor& outputs, const Tensor& weight, const Tensor& bias, const Shape& shape,
                      saved::Conv2d op);

/// A weight of `shape`: the sum of all windows, each times its output.
Tensor correlate_outputs(const Tensor& outputs, const Tensor& images, const Shape& shape, saved::Conv2d op);

}  // namespace fourlane::ops
