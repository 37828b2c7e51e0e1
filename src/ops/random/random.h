#pragma once

#include <cstdint>

#include "core/tensor.h"
#include "kernels/random.h"

namespace fourlane::ops {

/// Of a float dtype. Throws if a value could overflow it.
Tensor randn(const Shape& shape, double mean, double deviation, DType dtype, Random& random);
/// Of a float dtype, in [min, max) also after rounding.
Tensor uniform(const Shape& shape, double min, double max, DType dtype, Random& random);
/// Whole numbers in [min, max), all of which `dtype` must hold.
Tensor random_int(const Shape& shape, int64_t min, int64_t max, DType dtype, Random& random);
Tensor randperm(int count, DType dtype, Random& random);

/// Zeroes each element with probability `p`, and scales the others by 1 / (1 - p).
Tensor dropout(const Tensor& input, double p, Random& random);

}  // namespace fourlane::ops
