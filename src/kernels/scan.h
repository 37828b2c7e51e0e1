#pragma once

#include "kernels/reduce.h"

namespace fourlane::kernels {

/// Replaces float64 or int64 values by their running sums, or products, along the middle axis.
void scan(void* values, DType dtype, const Extent& extent, bool multiplies);

}  // namespace fourlane::kernels
