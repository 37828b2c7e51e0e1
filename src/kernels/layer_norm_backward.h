#pragma once

#include "kernels/layer_norm.h"

namespace fourlane::kernels {

/// The weight's gradient is summed over this many rows at a time, whatever the number of threads.
inline constexpr int kRowsPerWeightSum = 32;

/// Contiguous rows, like the input's.
struct RowNormGradients {
  const float* out;
  float* in;
  /// Null, or a row of zeros, padded to whole vectors, for each kRowsPerWeightSum rows. The gradient is their sum.
  float* weight;
};

/// Computes each row's statistics again, while it is cached. It does not read `norm.bias`.
void normalize_rows_backward(const RowNormGradients& gradients, const float* in, int rows, int length,
                             const RowNorm& norm);

}  // namespace fourlane::kernels
