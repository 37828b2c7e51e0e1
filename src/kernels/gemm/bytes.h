#pragma once

#include <cstdint>

#include "kernels/gemm/blocked.h"

namespace fourlane::kernels {

/// A matrix of int8 or uint8 whose values stand for their distance from a zero point.
struct ByteMatrix {
  Matrix values;
  const int32_t* zeros;  ///< One for each row of a left operand, and for each column of a right one.
};

/// The contiguous out = (a - its zeros) @ (b - its zeros), exact but for the wrapping of int32. `size` is one batch.
void gemm_bytes(int32_t* out, const ByteMatrix& a, const ByteMatrix& b, const ProductSize& size);

}  // namespace fourlane::kernels
