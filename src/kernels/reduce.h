#pragma once

#include <cstdint>

#include "base/dtype.h"

namespace fourlane::kernels {

enum class Reduction : uint8_t { kSum, kProd, kMax, kMin };

/// A contiguous array seen as [outer, length, inner]; none of the three is 0.
struct Extent {
  int outer;
  int length;
  int inner;
};

/// The dtype that `reduce` writes for an input dtype: float32, float64 or int64.
constexpr DType accumulator_of(DType dtype) { return is_float(dtype) ? traits(dtype).compute : DType::kInt64; }

/// Folds the middle axis into `out` [outer, inner]. The order of operations depends on the extent alone.
/// `dtype` is no half.
void reduce(Reduction reduction, void* out, const void* in, DType dtype, const Extent& extent);

/// The position of the value that is left when a row is folded from the left by PickMax, or by PickMin.
int last_picked(const float* row, int length, bool is_max);

/// The sum of a row, as `reduce` computes it.
double sum_row(const float* row, int length);

}  // namespace fourlane::kernels
